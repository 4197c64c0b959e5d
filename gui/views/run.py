"""The real experiment: finished batches in, the next one out."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from ...analysis.result import Result
from ...data.formats import read_table
from ...data.results import pasted_log, read_log
from ...errors import InputError
from ...monitoring.advice import Advice, advice_of, advise
from ...monitoring.batches import merged_log
from ...monitoring.following import FollowedRule, follow_study
from ...monitoring.locking import followed
from ...presentation.belief_charts import belief_charts
from ...presentation.display import Display
from ...presentation.next_batch import chances_text, next_batch_text, parts_text
from ...presentation.path_charts import path_chart
from ...study.file import Document, strategy_document
from ...study.sections import LogEntry
from ..background import Background, in_one_step
from ..charts.view import ChartView
from ..dialogs.import_dialog import choose_data_file
from ..draft import StudyDraft
from ..layouts import column, row, stretched
from ..locking import carry_over, locked
from ..result_cache import ResultCache
from ..widgets import Text, add_action, button, entries, message, named, narrow_combo, plain_tip
from .base import View
from .log_table import LogModel, LogTable

_HINT = "Log a batch when you give it out, and type its totals when they are in. Correct any cell that went otherwise."
_MOST_WARNINGS = 3  # more would squeeze the charts


class RunView(View):
    """Follows what `kbandit advise` does. Picking another strategy puts that first, and logging a batch locks it."""

    title = "Run"

    def __init__(self, draft: StudyDraft, cache: ResultCache) -> None:
        super().__init__()
        self._draft, self._cache = draft, cache
        self.advice: Advice | None = None
        self._advice: Background[Advice] = Background(self, self.refresh)
        self._unlocked_log: object = None
        self.next, self.note, self.cautions = Text(tone="answer"), Text(), Text(tone="caution")
        self.picker = named(narrow_combo(24), "Strategy")
        self.belief, self.path = ChartView(), ChartView()
        self.model = LogModel(draft)
        self.log = LogTable(draft, self.model)
        add_action(self.log, "Paste rows", self.paste, QKeySequence.StandardKey.Paste)
        add_action(self.log, "Remove rows", self.remove, QKeySequence.StandardKey.Delete)
        self.give = button("Log this batch", self.log_advised)
        hint = Text(_HINT, "faint")
        buttons = [button("Paste", self.paste), button("Import…", self._import), button("Remove rows", self.remove)]
        body = stretched(row(column(self.log, row(*buttons, None), hint), column(self.belief, self.path)), 4, 5)
        heading = row(self.next, self.give, self.picker, grow=self.next)
        self.setLayout(column(heading, self.note, self.cautions, body, grow=body, margin=6))
        self.model.refused.connect(self.cautions.say)
        self.picker.currentIndexChanged.connect(self._put_first)

    def clear(self) -> None:
        super().clear()
        self.advice = None
        self.next.say("Waiting for the comparison to finish…")
        for text in (self.note, self.cautions):
            text.say("")
        self.give.setEnabled(False)

    def draw(self, result: Result, display: Display) -> None:
        study, plan, advice = result.study, result.study.plan, None
        names = [f"Locked: {plan.name}"] if plan else [each.name for each in result.strategies]
        with QSignalBlocker(self.picker):
            if names != entries(self.picker):
                self.picker.clear()
                self.picker.addItems(names)
        self.picker.setEnabled(not plan and result.is_final)
        if plan:
            asked = plan.checksum, study.log, study.arms
            advice = self._advice.get(self, asked, in_one_step(lambda _: advise(study)))
        elif _is_settled(result):
            work = in_one_step(lambda _: advice_of(follow_study(study, rule=FollowedRule.within(result))))
            advice = self._advice.get(followed(result).design, (study.log, result.is_final), work)
        if advice is None:
            self.clear()
            self.cautions.say(self._advice.failure if plan or _is_settled(result) else "")
        elif not plan and self._unlocked_log is self._draft.get(("log",)) is not None:
            self._unlocked_log = None
            self._draft.replace(self._locked(self._draft.document))
        else:
            self._show(advice, result, display)

    def _show(self, advice: Advice, result: Result, display: Display) -> None:
        self.advice, done, hidden = advice, len(advice.history.steps) - 1, len(advice.warnings) - _MOST_WARNINGS
        self.next.say(next_batch_text(advice))
        self.note.say(" ".join(filter(None, [advice.reason, chances_text(advice), parts_text(advice)])))
        self.cautions.say("\n".join(advice.warnings[:_MOST_WARNINGS]) + f" And {hidden} more." * (hidden > 0))
        self.cautions.setToolTip(plain_tip("\n\n".join(advice.warnings)) if hidden > 0 else "")
        self.give.setEnabled(not advice.finished)
        prior = (result.lead if advice.locked else followed(result)).design.prior
        self.belief.draw(belief_charts(advice.history, done, display, prior)[0])
        self.path.draw(path_chart(advice.history, done))

    def log_advised(self) -> None:
        """As rows whose totals are awaited."""
        if advice := self.advice:
            parts = enumerate(advice.parts, 1) if advice.parts else [(None, advice.next)]
            rows = [(part, arm, items) for part, counts in parts for arm, items in counts.items() if items]
            self._add([LogEntry(batch=advice.batch, arm=arm, items=items, part=part) for part, arm, items in rows])

    def paste(self) -> None:
        self._read(lambda whole: pasted_log(QApplication.clipboard().text(), whole))

    def remove(self) -> None:
        gone = {index.row() for index in self.log.selectionModel().selectedIndexes()}
        self._draft.set(
            ("log",), [entry for place, entry in enumerate(self.model.rows) if place not in gone] or None, merge=False
        )

    def _import(self) -> None:
        if path := choose_data_file(self, "Import finished batches"):
            self._read(lambda whole: read_log(read_table(path), whole_totals=whole))

    def _read(self, read: Callable[[bool], list[LogEntry]]) -> None:
        try:
            self._add(read(self._draft.last_valid.experiment.is_binary))
        except InputError as error:
            message(self, str(error))

    def _add(self, new: list[LogEntry]) -> None:
        log = merged_log([LogEntry.model_validate(entry) for entry in self.model.rows], new)
        document = self._locked(self._draft.document | {"log": [entry.model_dump(exclude_none=True) for entry in log]})
        self._unlocked_log = None if "plan" in document else document["log"]  # to be locked once there is a rule
        self._draft.replace(document, reshape="plan" in document and "plan" not in self._draft.document)
        awaited = [place for place, entry in enumerate(self.model.rows) if "total" not in entry]
        self.log.setCurrentIndex(
            self.model.index(awaited[0] if awaited else len(self.model.rows) - 1, self.model.keys.index("total"))
        )
        self.log.setFocus()

    def _locked(self, document: Document) -> Document:
        """Unchanged if it is locked already, or if the rule is still being sought."""
        result = self.result
        if "plan" in document or not (result and result.study == self._draft.study and _is_settled(result)):
            return document
        return locked(document, result, followed(result), self._cache)

    def _put_first(self, index: int) -> None:
        if result := self.result:
            listed = [result.strategies[index], *result.strategies[:index], *result.strategies[index + 1 :]]
            document = self._draft.document | {"strategies": [strategy_document(each.settings) for each in listed]}
            carry_over(result, document, listed, self._cache)
            self._draft.replace(document)


def _is_settled(result: Result) -> bool:
    return result.is_final or bool(result.study.strategies and result.settled)
