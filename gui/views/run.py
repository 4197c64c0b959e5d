"""The real experiment: finished batches in, the next one out."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView

from ...analysis import course_charts, tables
from ...analysis.advice import Advice, follow
from ...analysis.result import Result
from ...data.results import pasted_log, read_log
from ...data.table import fold, read_table
from ...errors import InputError
from ...strategies.result import StrategyResult
from ...study.file import strategy_document
from ...study.model import LogEntry
from ..background import Background, in_one_step
from ..chart_view import ChartView
from ..draft import StudyDraft
from ..import_dialog import choose_data_file
from ..saving import save_as
from ..widgets import Text, button, column, message, named, row
from .base import StrategyView
from .log_table import LogModel


class RunView(StrategyView):
    """Follows the study's first strategy, as `kbandit advise` does. Picking another puts that first."""

    title = "Run"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft = draft
        self.advice: Advice | None = None
        self._advice: Background[Advice] = Background(self, self.refresh)
        self.next, self.cautions = Text(tone="answer"), Text(tone="caution")
        self.belief, self.path = ChartView(), ChartView()
        self.model, self.log = LogModel(draft), named(QTableView(), "The log of batches")
        self.log.setModel(self.model)
        self.log.verticalHeader().hide()
        self.log.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.log.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.log.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, action, keys in (
            ("Paste rows", self.paste, QKeySequence.StandardKey.Paste),
            ("Remove rows", self.remove, QKeySequence.StandardKey.Delete),
            (
                "Copy the log",
                lambda: QApplication.clipboard().setText(self._as_text("\t")),
                QKeySequence.StandardKey.Copy,
            ),
            (
                "Save as CSV…",
                lambda: save_as(self, "Save the log", "CSV (*.csv)", lambda _: self._as_text(",").encode("utf-8-sig")),
                QKeySequence.StandardKey.UnknownKey,
            ),
        ):
            added = self.log.addAction(text)
            added.setShortcut(keys)
            added.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            added.triggered.connect(lambda _=False, action=action: action())
        self.give = button("Log this batch", self.log_advised)
        hint = Text(
            "Log a batch when you give it out, and type its totals when they are in. Correct "
            "any cell that went otherwise.",
            "faint",
        )
        buttons = row(
            button("Paste", self.paste), button("Import…", self._import), button("Remove rows", self.remove), None
        )
        body = row(column(self.log, buttons, hint), column(self.belief, self.path))
        body.setStretch(0, 4)
        body.setStretch(1, 5)
        self.setLayout(
            column(
                row(self.next, self.give, self.picker, grow=self.next),
                self.note,
                self.cautions,
                body,
                grow=body,
                margin=6,
            )
        )
        self.model.refused.connect(self.cautions.say)

    def draw(self, result: Result, display: tables.Display) -> None:
        self._picked = result.strategies[0].name
        super().draw(result, display)

    def suits(self, strategy: StrategyResult) -> bool:
        return self.result is not None and any(strategy.design is each.design for each in self.result.strategies)

    def clear(self) -> None:
        super().clear()
        self.advice = None
        self.next.say("Waiting for the plan…")
        self.cautions.say("")
        self.give.setEnabled(False)

    def draw_strategy(self, result: Result, display: tables.Display, strategy: StrategyResult) -> None:
        study, design, advice = result.study, strategy.design, None
        is_settled = result.is_final or (study.strategies and result.settled)
        if is_settled:
            advice = self._advice.get(
                design, study.log, in_one_step(lambda workers: follow(study, design.policy, study.log, workers))
            )
        if advice is None:
            self.clear()
            self.cautions.say(self._advice.failure * bool(is_settled))
            return
        self.advice, done = advice, len(advice.course.steps) - 1
        self.next.say(tables.next_batch_text(advice.batch, advice.next))
        self.note.say(" ".join([advice.reason, tables.chances_text(advice.next, advice.probabilities)]))
        self.cautions.say(
            "\n".join(advice.warnings[-3:]) + f" And {len(advice.warnings) - 3} more." * (len(advice.warnings) > 3)
        )
        self.give.setEnabled(not advice.finished)
        one_armed = strategy.start_probability is not None
        self.belief.draw(
            course_charts.belief_charts(advice.course, done, display, design.prior)[0]
            if one_armed
            else course_charts.arms_chart(advice.course, done)
        )
        self.path.draw(course_charts.path_chart(advice.course, done))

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
        # A later edit or version might recommend another strategy, but this experiment has begun.
        freeze = self.result is not None and self.result.is_final and not document.get("strategies")
        if freeze and self.result:
            document["strategies"] = [strategy_document(self.result.strategies[0].settings)]
        self._draft.replace(document, reshape=freeze)
        self.log.scrollToBottom()

    def _pick(self, name: str) -> None:
        if result := self.result:
            listed = list(result.strategies)
            first = listed.pop(self.picker.currentIndex())
            ordered = [first, *(listed if result.study.strategies else [])]
            self._draft.set(("strategies",), [strategy_document(each.settings) for each in ordered], reshape=True)

    def _as_text(self, delimiter: str) -> str:
        return tables.log(self._draft.last_valid.log).delimited(delimiter)
