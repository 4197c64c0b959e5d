"""The real experiment: finished batches in, the next one out."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from ...analysis.advice import Advice, follow
from ...analysis.result import Result
from ...data.formats import read_table
from ...data.results import pasted_log, read_log
from ...data.table import fold
from ...errors import InputError
from ...presentation.belief_charts import arms_chart, belief_charts
from ...presentation.display import Display
from ...presentation.next_batch import chances_text, next_batch_text
from ...presentation.path_charts import path_chart
from ...strategies.result import StrategyResult
from ...study.file import Document, parse_study, strategy_document
from ...study.sections import LogEntry
from ..background import Background, in_one_step
from ..charts.view import ChartView
from ..dialogs.import_dialog import choose_data_file
from ..draft import StudyDraft
from ..layouts import column, row, stretched
from ..result_cache import ResultCache
from ..widgets import Text, add_action, button, message
from .base import StrategyView
from .log_table import LogModel, LogTable

_HINT = "Log a batch when you give it out, and type its totals when they are in. Correct any cell that went otherwise."


class RunView(StrategyView):
    """Follows the study's first strategy, as `kbandit advise` does. Picking another puts that first."""

    title = "Run"

    def __init__(self, draft: StudyDraft, cache: ResultCache) -> None:
        super().__init__()
        self._draft, self._cache = draft, cache
        self.advice: Advice | None = None
        self._advice: Background[Advice] = Background(self, self.refresh)
        self.next, self.cautions = Text(tone="answer"), Text(tone="caution")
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

    def draw(self, result: Result, display: Display) -> None:
        self._picked = result.strategies[0].name
        super().draw(result, display)

    def suits(self, strategy: StrategyResult) -> bool:
        return self.result is not None and any(strategy.design is each.design for each in self.result.strategies)

    def clear(self) -> None:
        super().clear()
        self.advice = None
        self.next.say("Waiting for the comparison to finish…")
        self.cautions.say("")
        self.give.setEnabled(False)

    def draw_strategy(self, result: Result, display: Display, strategy: StrategyResult) -> None:
        study, design, advice = result.study, strategy.design, None
        is_settled = result.is_final or (study.strategies and result.settled)
        if is_settled:
            advice = self._advice.get(
                design, study.log, in_one_step(lambda workers: follow(study, design.policy, study.log, workers))
            )
        if advice is None:
            self.clear()
            self.cautions.say(self._advice.failure if is_settled else "")
            return
        self.advice, done = advice, len(advice.course.steps) - 1
        self.next.say(next_batch_text(advice))
        self.note.say(" ".join([advice.reason, chances_text(advice)]))
        self.cautions.say(
            "\n".join(advice.warnings[-3:])
            + (f" And {len(advice.warnings) - 3} more." if len(advice.warnings) > 3 else "")
        )
        self.give.setEnabled(not advice.finished)
        one_armed = strategy.is_one_armed
        self.belief.draw(
            belief_charts(advice.course, done, display, design.prior)[0]
            if one_armed
            else arms_chart(advice.course, done)
        )
        self.path.draw(path_chart(advice.course, done))

    def log_advised(self) -> None:
        if advice := self.advice:
            self._add(
                [LogEntry(batch=advice.batch, arm=arm, items=items) for arm, items in advice.next.items() if items]
            )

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

    def _add(self, entries: list[LogEntry]) -> None:
        """New rows take the place of awaited and identical ones. A conflicting row is kept, and warned about."""
        new, document = [entry.model_dump(exclude_none=True) for entry in entries], self._draft.copy()
        places = {(entry["batch"], fold(entry["arm"])) for entry in new}
        kept = [
            old
            for old in self.model.rows
            if old not in new and ("total" in old or (old["batch"], fold(old["arm"])) not in places)
        ]
        document["log"] = sorted([*kept, *new], key=lambda entry: entry["batch"])
        if self.result and self.result.is_final and not document.get("strategies"):
            self._put_first(self.result, 0, document)  # a later edit or version might recommend another
        else:
            self._draft.replace(document, reshape=False)
        awaited = [place for place, entry in enumerate(self.model.rows) if "total" not in entry]
        self.log.setCurrentIndex(self.model.index(awaited[0] if awaited else len(self.model.rows) - 1, 3))
        self.log.setFocus()

    def _pick(self, name: str) -> None:
        if self.result:
            self._put_first(self.result, self.picker.currentIndex(), self._draft.copy())

    def _put_first(self, result: Result, index: int, document: Document) -> None:
        listed = list(result.strategies)
        listed.insert(0, listed.pop(index))
        document["strategies"] = [strategy_document(each.settings) for each in listed]
        if result.is_final:  # the order changes no figure, so nothing need be computed again
            reordered = tuple(replace(each, colour=colour) for colour, each in enumerate(listed))
            self._cache.put(replace(result, study=parse_study(document | {"log": []}), strategies=reordered))
        self._draft.replace(document)
