"""The worst case while one or two settings vary, and the fewest updates that are enough."""

from collections.abc import Callable, Generator
from dataclasses import dataclass

from PySide6.QtWidgets import QLabel, QSpinBox, QTabWidget, QWidget

from ...analysis.result import Result
from ...errors import InputError
from ...presentation.display import Display
from ...presentation.sweeps import fewest_text, loss_name, point_near, shown_value, sweep_chart, sweep_table
from ...study.file import Document, parse_study, strategy_document
from ...study.units import Units
from ...whatif import sweep
from ...whatif.fewest_updates import fewest_updates
from ...whatif.settings import SETTINGS, varied
from ...workers import Workers
from ..charts.view import ChartView
from ..document.draft import StudyDraft
from ..jobs.runner import JobRunner
from ..widgets.basic import Text, button, named, narrow_combo, set_entries
from ..widgets.layouts import column, row
from ..widgets.table_view import TableView
from .base import View
from .controls import NumberBox

_BEST, _ALL = "The best strategy", "All strategies"
_HINT = "For two settings at once, or values of your own: choose what to vary, and press Sweep."
_STALE = "The study has changed since this sweep. Press Sweep to redo it from the present settings."
_FOR_AMOUNTS = ("variance-ratio", "misstatement")  # a rate fixes its own variance


@dataclass
class _Question:
    base: Document
    axes: dict[str, list[float]]
    units: Units
    colours: list[int]
    loss: str
    inputs: set[str]
    """The `Study.inputs` of the study that was swept, and of each point that was loaded."""
    limit: float | None = None


class SweepView(View):
    """A sweep stays on show while points are loaded from it; once the study has moved on, it says so and loads none."""

    title = "Sweep"

    def __init__(self, draft: StudyDraft) -> None:
        super().__init__()
        self._draft = draft
        self._question: _Question | None = None
        self.found: list[sweep.Found] = []
        self._says_stale = False
        self.runner = JobRunner(self)
        self.first, self.second = AxisRow("Vary", False, self.refresh), AxisRow("and", True, self.refresh)
        self.strategy = named(narrow_combo(18), "Strategies to sweep")
        self.limit = NumberBox("Largest acceptable loss")
        self.start, self.search = button("Sweep", self._start), button("Find", self._find)
        self.status, self.chart, self.table = Text(_HINT), ChartView(), TableView("The sweep's figures")
        pages = named(QTabWidget(documentMode=True, tabPosition=QTabWidget.TabPosition.South), "The sweep's findings")
        pages.addTab(self.chart, "Chart")
        pages.addTab(self.table, "Table")
        inverse = row(QLabel("Or: the fewest looks that keep the worst loss under"), self.limit, self.search, None)
        controls = (row(self.first, None, self.strategy), row(self.second, None, self.start), inverse)
        self.setLayout(column(*controls, self.status, pages, grow=pages, margin=10))
        self.limit.returnPressed.connect(self._find)
        self.chart.clicked.connect(self.load_point)
        self.runner.progressed.connect(self._show)
        self.runner.finished.connect(self._finished)
        self.runner.failed.connect(self._end)

    def clear(self) -> None:
        self.search.setEnabled(False)
        self.start.setEnabled(self.runner.is_running)

    def draw(self, result: Result, display: Display) -> None:
        names = [_BEST, _ALL, *(each.name for each in result.strategies)]
        set_entries(self.strategy, names, self.strategy.currentText())
        self.first.axis(result)
        self.second.axis(result)
        self._loss_limit(result)
        self.start.setEnabled(True)
        self.search.setEnabled(True)
        if self._question and not self.runner.is_running:
            if result.study.inputs not in self._question.inputs:
                self._say(_STALE, is_stale=True)
            elif self._says_stale:
                self._say("")

    def load_point(self, x: float, y: float) -> None:
        """A point replaces every setting, so it is loaded only over the swept study or another of its points."""
        if not (question := self._question):
            return
        if not (self._draft.study and self._draft.study.inputs in question.inputs):
            self._say(f"That point was not loaded, as it would undo your edits. {_STALE}", is_stale=True)
            return
        try:
            document = self._draft.with_settings(varied(question.base, point_near(question.axes, x, y)))
            question.inputs.add(parse_study(document).inputs)
        except InputError as error:
            self._say(f"That point was not loaded: {error}.")
        else:
            self._draft.replace(document)

    def forget(self) -> None:
        super().forget()
        if self._question:
            self.runner.cancel()
            self._question, self.found = None, []
            super().clear()
            self._end(_HINT)

    def _ask(self, result: Result, axes: dict[str, list[float]], limit: float | None = None) -> Document:
        choice, chosen = self.strategy.currentIndex(), list(result.strategies)
        needed = {kind for name in axes if (kind := SETTINGS[name].kind)}
        if choice == 0:
            ranked = result.ranking or result.strategies
            chosen = [next((each for each in ranked if each.kind in needed), ranked[0])]
        elif choice > 1:
            chosen = [chosen[choice - 2]]
        base = self._draft.settings
        if needed and not result.study.strategies:
            base["strategies"] = [strategy_document(each.settings) for each in chosen]
        document = sweep.swept_document(result.study, [each.settings for each in chosen])
        colours = [each.colour for each in chosen]
        self._question = _Question(base, axes, result.units, colours, loss_name(document), {result.study.inputs}, limit)
        self.start.setText("Stop")
        self._show([])
        return document

    def _start(self) -> None:
        if self.runner.is_running or self.result is None:
            self.runner.cancel()
            self._end("Stopped.")
            return
        axes = self.first.axis(self.result) | self.second.axis(self.result)
        document, points = self._ask(self.result, axes), sweep.grid(axes)

        def work(workers: Workers) -> Generator[list[sweep.Found], None, tuple[None, list[sweep.Found]]]:
            found: list[sweep.Found] = []
            for each in sweep.on_threads(document, points, workers):
                yield (found := [*found, each])
            return None, found

        self.runner.start(work)

    def _loss_limit(self, result: Result) -> float:
        """The typed limit, or one a little above the present worst case, which the empty field then shows."""
        present = result.best.worst.regret if result.best and result.best.worst else result.scale
        return abs(self.limit.value_or(1.2 * present * result.units.worth)) / result.units.worth

    def _find(self) -> None:
        if result := self.result:
            limit = self._loss_limit(result)
            document = self._ask(result, {"looks": [0]}, limit)
            self.runner.start(lambda workers: fewest_updates(document, limit, workers))

    def _show(self, found: list[sweep.Found]) -> None:
        question, self.found = self._question, found
        assert question
        if question.limit is not None and found:
            question.axes = {"looks": [point["looks"] for point, _ in found]}
        self._say(f"Working… {len(found)} done.")
        self.chart.draw(
            sweep_chart(question.axes, found, question.units, question.colours, question.loss, question.limit)
        )
        self.table.fill(sweep_table(found, question.units, question.loss))

    def _finished(self, answer: tuple[int | None, list[sweep.Found]]) -> None:
        batches, found = answer
        self._show(found)
        assert self._question
        if (limit := self._question.limit) is not None:
            self._end(fewest_text(batches, found, limit, self._question.units, self._question.loss))
        else:
            failures = [each.failure for _, findings in found for each in findings if each.failure]
            self._end(f"{len(failures)} could not be computed: {failures[0]}." if failures else "")

    def _end(self, status: str) -> None:
        self.start.setText("Sweep")
        self._say(status)

    def _say(self, status: str, is_stale: bool = False) -> None:
        self._says_stale = is_stale
        self.status.say(status)


class AxisRow(QWidget):
    """The choice of one setting to sweep, and its values."""

    def __init__(self, label: str, optional: bool, chosen: Callable[[], None]) -> None:
        super().__init__()
        self._names: list[str] = []
        self._is_optional = optional
        self.setting = named(narrow_combo(20), label)
        self.low, self.high = NumberBox(f"{label} from"), NumberBox(f"{label} to")
        self.points = named(
            QSpinBox(minimum=2, maximum=40, value=6 if optional else 9, suffix=" values"), f"{label} points"
        )
        self._percent = QLabel()
        caption = QLabel(label)
        caption.setMinimumWidth(self.fontMetrics().horizontalAdvance("Vary  "))
        self.setLayout(
            row(caption, self.setting, QLabel("from"), self.low, QLabel("to"), self.high, self._percent, self.points)
        )
        for action in (self.low.clear, self.high.clear, chosen):
            self.setting.currentIndexChanged.connect(lambda _, action=action: action())

    def _offer(self, result: Result) -> None:
        """List the settings that this study can vary."""
        study, kinds = result.study, {None, *(each.kind for each in result.strategies)}
        names = [""] * self._is_optional + [
            name
            for name, setting in SETTINGS.items()
            if setting.suits(study)
            and name != "batches"  # "looks" is the same, in the analyst's word
            and setting.kind in kinds
            and not (setting.is_share and setting.nearby and setting.nearby.now(study) is None)  # an unset guardrail
            and not (study.experiment.is_binary and name in _FOR_AMOUNTS)
        ]
        if result.is_final or not self._names:
            labels = [SETTINGS[name].title(result.units) if name else "(nothing)" for name in names]
            first = "" if self._is_optional else SETTINGS["looks"].label
            set_entries(self.setting, labels, self.setting.currentText() or first)
            self._names = names

    def axis(self, result: Result) -> dict[str, list[float]]:
        self._offer(result)
        name = self._names[self.setting.currentIndex()]
        for field in (self.low, self.high, self.points):
            field.setEnabled(bool(name))
        if not name:
            return {}
        unit, (low, high) = shown_value(name, 1, result.units), SETTINGS[name].suggest(result.study)
        self._percent.setText(SETTINGS[name].percent_sign(result.units))
        low, high = self.low.value_or(low * unit) / unit, self.high.value_or(high * unit) / unit
        return {name: SETTINGS[name].values(low, high, self.points.value())}
