"""The real experiment: results in, the split to set out."""

import datetime
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QMessageBox

from ...analysis.result import Result
from ...data.export import period_of
from ...data.log_file import pasted_log, read_log
from ...data.parse.dates import Period
from ...data.sources.formats import read_table
from ...errors import InputError
from ...monitoring.advice import Advice, advice_of, advise
from ...monitoring.following import follow_study
from ...monitoring.lock import followed, rule_within
from ...monitoring.log_rows import merged_log
from ...monitoring.mailing import Assignment
from ...presentation.charts.beliefs import belief_charts
from ...presentation.charts.dated_lead import dated_lead_chart
from ...presentation.charts.paths import path_chart
from ...presentation.display import Display
from ...presentation.text.advice import chances_text, next_batch_text, parts_text, rows_to_log, why_text
from ...presentation.text.amendments import left_out_rows
from ...presentation.text.assignment import awaited_text
from ...study.file import Document, strategy_document, to_document
from ...study.log import LogEntry
from ...study.model import Study
from ..charts.view import ChartView
from ..dialogs.data_dialog import choose_data_file
from ..document.amending import can_amend
from ..document.draft import StudyDraft
from ..document.plan_lock import carry_over, locked
from ..jobs.background import Background, in_one_step
from ..jobs.result_cache import ResultCache
from ..widgets.basic import Notes, Text, add_action, button, choice, message, named, narrow_combo, set_entries
from ..widgets.layouts import column, row, stretched
from ..wording import in_form_words, in_window_words
from .base import View
from .draw_button import DrawButton
from .export_bar import ExportBar
from .log_table import LogModel, LogTable

_HINT = "Log a batch when you give it out, and type its totals when they are in. Correct any cell that went otherwise."
_DATED_HINT = "Open your tool's daily export once, and it is read again whenever it changes. Or paste or type each day."
_MAILING_HINT = "Save the responses over the file of events, and then draw the next batch."
_DRAWN_HINT = "Once the responses are in, “Draw from a list…” offers to open them. Or type each arm's total."
_WOULD_RETURN = (
    "These rows come from the export, so Refresh would bring them back. Leave them out for good instead? That goes "
    "on the record, and takes the same days or batches from every arm."
)
_Button = QMessageBox.StandardButton


class RunView(View):
    """Follows what `kbandit advise` does. Picking another strategy puts that first, and logging a batch locks it."""

    title = "Run"

    def __init__(
        self, draft: StudyDraft, cache: ResultCache, amend: Callable[[Sequence[datetime.date | int]], None]
    ) -> None:
        """`amend` takes the periods to offer for leaving out."""
        super().__init__()
        self._draft, self._cache, self._amend = draft, cache, amend
        self.advice: Advice | None = None
        self._advice: Background[Advice] = Background(self, self.refresh)
        self._unlocked_log: object = None
        self.next, self.note, self.cautions = Text(tone="answer"), Text(), Notes()
        self.export = ExportBar(draft)
        self.picker = named(narrow_combo(28), "Strategy")
        self.belief, self.path = ChartView(), ChartView()
        self.model = LogModel(draft)
        self.log = LogTable(draft, self.model)
        add_action(self.log, "Paste rows", self.paste, QKeySequence.StandardKey.Paste)
        add_action(self.log, "Remove rows", self.remove, QKeySequence.StandardKey.Delete)
        self.give = button("Log this batch", self.log_advised)
        self.from_list = DrawButton(draft)
        self.amend = button("Amend…", partial(amend, ()))
        self.amend.setToolTip("Leave out days, change the length or the arms, or accept a hold")
        self.hold = Text(tone="caution")
        self._hint = Text(_HINT, "faint")
        buttons = [
            button("Paste", self.paste),
            button("Import a log…", self._import),
            button("Remove rows", self.remove),
        ]
        self._no_chart = Text("Each arm is charted here once results are in.", "faint")
        self._no_chart.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._no_chart.hide()
        charts = column(self.path, self.belief, self._no_chart)
        body = stretched(
            row(column(self.export, self.log, row(self.from_list, *buttons, None), self._hint), charts), 4, 5
        )
        heading = row(self.next, self.amend, self.give, self.picker, grow=self.next)
        self.setLayout(column(heading, self.hold, self.note, self.cautions, body, grow=body, margin=6))
        self.model.refused.connect(lambda text: self.cautions.list([text]))
        draft.changed.connect(lambda: self.amend.setVisible(can_amend(draft)))
        self.from_list.drawn.connect(self._log_drawn)
        self.from_list.results_asked.connect(self.export.open_export)
        self.export.arrived.connect(self._store)
        self.export.noted.connect(self.refresh)
        self.picker.currentIndexChanged.connect(self._put_first)

    def clear(self) -> None:
        super().clear()
        self.advice = None
        self.next.say(self.awaited or "Waiting for the comparison to finish…")
        self.note.say("")
        self.hold.say("")
        self.cautions.list(())
        self.give.setEnabled(False)
        self.from_list.follow(None)

    def draw(self, result: Result, display: Display) -> None:
        study, plan, advice = result.study, result.study.plan, None
        set_entries(self.picker, [f"Locked: {plan.name}"] if plan else [each.name for each in result.strategies])
        self.picker.setEnabled(not plan and result.is_final)
        asked = (
            study.log,
            study.decisions,
            study.amendments,
            study.arms,
            study.calendar,
            study.export,
            study.metrics,
            datetime.date.today(),
        )
        if plan:
            advice = self._advice.get(self, (plan.checksum, asked), in_one_step(lambda _: advise(study)))
        elif _is_settled(result):
            work = in_one_step(lambda _: advice_of(follow_study(study, rule=rule_within(result))))
            advice = self._advice.get(followed(result).design, (asked, result.is_final), work)
        if advice is None:
            self.clear()
            if (plan or _is_settled(result)) and self._advice.failure:
                self.next.say("There is no advice until the log is mended.")
                self.cautions.list([in_window_words(self._advice.failure)])
        elif not plan and self._unlocked_log is self._draft.get(("log",)) is not None:
            self._unlocked_log = None
            self._draft.replace(self._locked(self._draft.document))
        elif _takes_missed_look(advice, study) and study == self._draft.study:
            self._draft.set(("decisions",), to_document(advice.history.study)["decisions"], merge=False)
        else:
            self._show(advice, result, display)

    def _show(self, advice: Advice, result: Result, display: Display) -> None:
        self.advice, history, done = advice, advice.history, len(advice.history.steps) - 1
        awaited, to_do = awaited_text(advice), next_batch_text(advice)
        self.next.say(awaited or to_do)
        self.hold.say("\n".join(map(in_window_words, advice.holds)))
        why = "" if advice.holds else why_text(advice)
        if awaited and not advice.finished:
            why = f"To go on without them, {to_do.partition(': ')[2]}"
        self.note.say(" ".join(filter(None, [why, chances_text(advice), parts_text(advice)])))
        self.cautions.list([*self.export.notes, *map(in_window_words, advice.warnings)])
        self.give.setText("Log a day" if history.dates else "Log this batch")
        self.give.setEnabled(bool(rows_to_log(advice)))
        self.from_list.follow(advice)
        if history.dates and not self.log.currentIndex().isValid():
            QTimer.singleShot(0, self.log, self.log.scrollToBottom)  # once the notes have taken their room
        is_mailing = history.study.export and history.study.export.is_mailing
        typed_hint = _DRAWN_HINT if awaited and self.from_list.has_drawn else _HINT
        self._hint.say(_DATED_HINT if history.dates else _MAILING_HINT if is_mailing else typed_hint)
        prior = (result.lead if advice.locked else followed(result)).design.prior
        belief = None if history.dates else belief_charts(history, done, display, prior)[0]  # the dates need the room
        path = dated_lead_chart(history) if history.dates else path_chart(history, done)
        for view, chart in ((self.belief, belief), (self.path, path)):
            view.setVisible(bool(chart and not chart.is_empty))
            view.draw(chart)
        self._no_chart.setVisible(self.belief.isHidden() and self.path.isHidden())

    def log_advised(self) -> None:
        """As rows whose totals are awaited."""
        if self.advice:
            self._add(rows_to_log(self.advice))

    def _log_drawn(self, found: Assignment) -> None:
        study = self._draft.last_valid
        if study.export and study.export.is_mailing:
            self.export.read()
        elif study.calendar or any(row.batch is None for row in study.log):  # its days will bring the rows
            self._draft.replace(self._locked(self._draft.document))
        elif self.advice and (self.advice.batch, self.advice.next) == (found.batch, found.drawn):
            self.log_advised()  # which knows the parts that a delay cuts it into
        else:
            self._add(
                [LogEntry(batch=found.batch, arm=arm, items=items) for arm, items in found.drawn.items() if items]
            )

    def paste(self) -> None:
        self._read(partial(pasted_log, QApplication.clipboard().text()))

    def remove(self) -> None:
        gone = {index.row() for index in self.log.selectionModel().selectedIndexes()}
        if periods := self._exported_periods(gone):
            answer = choice(self, _WOULD_RETURN, {_Button.Yes: "Leave out…", _Button.Discard: "Remove anyway"})
            if answer == _Button.Yes:
                self._amend(periods)
            if answer != _Button.Discard:
                return
        self._draft.set(
            ("log",), [entry for place, entry in enumerate(self.model.rows) if place not in gone] or None, merge=False
        )

    def _exported_periods(self, places: set[int]) -> list[datetime.date | int]:
        """The days or batches of these rows, if Refresh would bring them back and they still count."""
        study = self._draft.study
        if not (study and study.export and study.export.file):
            return []
        try:
            left_out, by_date = left_out_rows(study), study.calendar and all(row.date for row in study.log)
            rows = (row for at, row in enumerate(study.log) if at in places and (row.batch, row.date) not in left_out)
            return [row.day if by_date or row.batch is None else row.batch for row in rows]
        except InputError:  # a row that cannot be placed can only be removed
            return []

    def _import(self) -> None:
        if path := choose_data_file(self, "Import finished batches"):
            self._read(lambda whole, period: read_log(read_table(path), None, whole, period))

    def _read(self, read: Callable[[bool, Period], list[LogEntry]]) -> None:
        study = self._draft.last_valid
        try:
            self._add(read(study.experiment.is_binary, period_of(study, datetime.date.today())))
        except InputError as error:
            message(self, in_form_words(error, **{"date-order": "by writing the dates year first"}))

    def _add(self, new: list[LogEntry]) -> None:
        log = merged_log([LogEntry.model_validate(entry) for entry in self.model.rows], new)
        self._store({"log": [entry.model_dump(mode="json", exclude_none=True) for entry in log]})
        awaited = [place for place, entry in enumerate(self.model.rows) if "total" not in entry]
        self.log.setCurrentIndex(
            self.model.index(awaited[0] if awaited else len(self.model.rows) - 1, self.model.keys.index("total"))
        )
        self.log.setFocus()

    def _store(self, keys: Document) -> None:
        """A new log, and whatever comes with it."""
        document = self._locked(self._draft.document | keys)
        self._unlocked_log = None if "plan" in document else document["log"]  # to be locked once there is a rule
        self._draft.replace(document, reshape="plan" in document and "plan" not in self._draft.document)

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


def _takes_missed_look(advice: Advice, study: Study) -> bool:
    """Whether a missed look is taken today on a typed log. It must be kept, or tomorrow would take it again."""
    history = advice.history
    return bool(
        history.dates and history.times[-1] == history.dates.today and history.study.decisions != study.decisions
    )
