"""Amending the plan: the change, its reason, and what it would do."""

import datetime
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QLabel, QLayout, QLineEdit, QWidget

from ...errors import InputError
from ...monitoring.advice import Advice, advise
from ...monitoring.amend import amend
from ...monitoring.changes import Change
from ...monitoring.metrics import guard_changes, guard_notes
from ...presentation.text.amendments import period_choices, preview_lines
from ...presentation.text.holds import needs_amending, without_commands
from ...study import limits
from ...study.model import Study
from ...words import counted
from ..form import typed
from ..jobs.background import in_one_step
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, named
from ..widgets.layouts import column, form_layout, panel
from ..widgets.tick_list import TickList
from ..wording import in_form_words

_PAUSE_MS = 250
_WIDTH, _PREVIEW_LINES = 700, 5
_NO_REASON_YET = "(a preview)"
_PROMPT = "Choose a change, and what it would do appears here."
_RECORD = "An amendment goes on the record with its date and reason, and cannot be undone."


class AmendDialog(QDialog):
    """For a locked study. Once it is accepted, `amended` is the study with the change on its record."""

    def __init__(self, parent: QWidget, study: Study, leave_out: Sequence[datetime.date | int] = ()) -> None:
        """The periods to `leave_out` start ticked; without any, those of a hold do."""
        super().__init__(parent)
        self.setWindowTitle("Amend the plan")
        self.amended: Study | None = None
        self._study, self._offered = study, leave_out
        self._advice: Advice | None = None
        self._broken: set[int] = set()
        self._previewed: Change | None = None
        # Planning again cannot be interrupted, so the runner outlives the dialog, which can then close at once.
        self.runner = JobRunner(parent)
        self._on_finish: Callable[..., None] = self._fill
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._lay_out()
        self._pause.timeout.connect(self._preview)
        self.runner.finished.connect(self._finished)
        self.runner.failed.connect(self._failed)
        self.finished.connect(self._pause.stop)
        self.finished.connect(self.runner.cancel)
        for ticks in (self.periods, self.withdraw):
            ticks.itemChanged.connect(self._edited)
        for edit in (self.length, self.add):
            edit.textChanged.connect(self._edited)
        self.accept_hold.toggled.connect(self._choose_way)
        self.reason.textChanged.connect(self._enable)
        self._start(partial(advise, study), self._fill)

    def _lay_out(self) -> None:
        study, self._form = self._study, form_layout()
        self.about, self.preview, self.fault = Text(tone="caution"), Text("Reading the log…"), Text(tone="fault")
        self.periods, self.withdraw = TickList("Leave out"), TickList("Withdraw")
        self.accept_hold = QCheckBox("The results are right as they are, so take the decision")
        now = counted(study.calendar.days, "day") if study.calendar else study.experiment.noun.counted(study.items)
        self.length = named(QLineEdit(placeholderText=f"In all; it is now {now}"), "New length")
        self.add = named(QLineEdit(placeholderText="Its name", maxLength=limits.NAME_LENGTH), "Add an arm")
        self.reason = named(QLineEdit(placeholderText="Needed. The result and the report give it"), "Reason")
        self.reason.setMaxLength(limits.SENTENCE_LENGTH)
        for label, field in (
            ("&Leave out, for every arm", self.periods),
            ("Accept the &hold", self.accept_hold),
            (
                f"&New length in {'days' if study.calendar else study.experiment.noun.many.replace('&', '&&')}",
                self.length,
            ),
            ("&Withdraw", self.withdraw),
            ("A&dd an arm", self.add),
            ("&Reason", self.reason),
        ):
            (plain := QLabel(label, textFormat=Qt.TextFormat.PlainText)).setBuddy(field)  # one holds the user's word
            self._form.addRow(plain, field)
        self._form.setRowVisible(self.accept_hold, False)
        self._fields = panel(self._form)
        self._fields.setEnabled(False)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.apply = buttons.addButton("Apply", QDialogButtonBox.ButtonRole.AcceptRole)
        self.apply.setEnabled(False)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        outcome = column(Text("What it would do", "heading"), self.preview, self.fault, None)
        layout = column(self.about, self._fields, outcome, Text(_RECORD, "faint"), buttons, grow=outcome, margin=12)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        self.resize(_WIDTH, 0)

    def _fit(self, spare_lines: int = 0) -> None:
        """Grow to hold the wrapped text, which Qt does not do for a window."""
        if layout := self.layout():
            layout.activate()  # or it would give the height of the text before
        needed = self.heightForWidth(self.width())
        self.setMinimumHeight(needed)
        self.resize(self.width(), max(self.height(), needed + spare_lines * self.fontMetrics().lineSpacing()))

    def _fill(self, advice: Advice) -> None:
        history, study, offered = advice.history, self._study, set[int]()
        assert history.clock
        self._advice, self._held = advice, {time for hold in history.holds for time in hold.periods}
        for period in self._offered:
            with suppress(InputError):  # a row outside the test counts for nothing already
                offered.add(history.clock.time_of(period))
        notes = [*(advice.holds or filter(needs_amending, advice.warnings))]
        notes += [note for note in guard_notes(study) if note not in notes]
        self.about.say("\n".join(map(without_commands, notes)))
        self.periods.fill(period_choices(history), 6)
        self.periods.tick(offered or self._held)
        self.withdraw.fill({at: arm.name for at, arm in enumerate(study.arms) if at not in study.withdrawn}, 5)
        broken = {hold.note.values["arm"] for hold in history.holds if hold.note.code == "guard-broken"}
        self._broken = {at for at, arm in enumerate(study.arms) if arm.name in broken}
        self.withdraw.tick(() if offered else self._broken)
        self._form.setRowVisible(self.periods, self.periods.count() > 0)
        self._form.setRowVisible(self.accept_hold, bool(advice.holds))
        self._fields.setEnabled(True)
        self._edited()
        self._fit(_PREVIEW_LINES)
        self.periods.bring_into_sight(min(self.periods.ticked or [history.clock.now(history.looks[-1]).time - 3]))
        (self.reason if self._change() != Change() or guard_changes(study) else self.periods).setFocus()

    def _choose_way(self, is_accepted: bool) -> None:
        """Accepting a hold is the alternative to leaving its periods out, or withdrawing its arm."""
        self.withdraw.tick(self._broken, not is_accepted)
        self.periods.tick(self._held, not is_accepted)
        self._edited()

    def _change(self) -> Change:
        """Raises an InputError if the length is no number."""
        assert self._advice
        study, clock, text = self._study, self._advice.history.clock, self.length.text().strip()
        assert clock
        length = typed.read_number(text) if text else None
        if not (length is None or (isinstance(length, int | float) and 0 < length < 1e18 and length == int(length))):
            raise InputError("the new length must be a whole number above zero")
        whole = None if length is None else int(length)
        return Change(
            tuple(map(clock.typed, self.periods.ticked)),
            whole if study.calendar else None,
            None if study.calendar else whole,
            tuple(study.arms[arm].name for arm in self.withdraw.ticked),
            tuple(filter(None, [self.add.text().strip()])),
            self.accept_hold.isChecked(),
        )

    def _edited(self) -> None:
        self._previewed = None
        self._tell("Working it out…")
        self._pause.start()

    def _preview(self) -> None:
        if self.runner.is_running:  # one job at a time, and the one under way is stale
            self._pause.start()
            return
        try:
            change, study, before = self._change(), self._study, self._advice
        except InputError as error:
            self._failed(error.note)
            return
        if change == Change() and not guard_changes(study):
            self._tell(_PROMPT)
            return

        def work() -> list[str]:
            assert before
            return preview_lines(before, advise(amend(study, reason=_NO_REASON_YET, **asdict(change))))

        self._start(work, partial(self._show, change))

    def _show(self, change: Change, lines: list[str]) -> None:
        self._previewed = change
        self._tell("\n".join(lines))

    def _apply(self) -> None:
        if self._previewed:
            self._fields.setEnabled(False)
            work = partial(amend, self._study, reason=self.reason.text(), **asdict(self._previewed))
            self._start(work, self._take)
            self._enable()

    def _take(self, amended: Study) -> None:
        self.amended = amended
        self.accept()

    def _start(self, work: Callable[[], object], on_finish: Callable[..., None]) -> None:
        self._on_finish = on_finish
        self.runner.start(in_one_step(lambda _: work()))

    def _finished(self, found: object) -> None:
        if not self._pause.isActive():
            self._on_finish(found)

    def _failed(self, note: str) -> None:
        if not self._pause.isActive():
            self._fields.setEnabled(self._advice is not None)
            self._tell("", f"This cannot be done: {in_form_words(note).removesuffix('.')}.")

    def _tell(self, preview: str, fault: str = "") -> None:
        self.preview.say(preview)
        self.fault.say(fault)
        self._enable()
        self._fit()

    def _enable(self) -> None:
        self.apply.setEnabled(bool(self._previewed and self.reason.text().strip()) and not self.runner.is_running)
