"""The study's strategies on real outcomes."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from ...analysis.result import Result
from ...data.summary import Summary
from ...presentation.tables.comparison import replay_table
from ...whatif.replay import Replayed, replay_live, replay_notes
from ..jobs.runner import JobRunner
from ..widgets.basic import Text
from ..widgets.layouts import column
from ..widgets.table_view import TableView


class ReplayDialog(QDialog):
    def __init__(self, parent: QWidget, result: Result, summary: Summary) -> None:
        super().__init__(parent)
        self.setWindowTitle("Replay on real outcomes")
        self.resize(820, 360)
        self._units = result.units
        self.table, self.status = TableView("Replayed and predicted loss"), Text("Replaying…", "caution")
        self.runner = JobRunner(self)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        about = Text(
            f"Each {result.units.item.one}'s outcome is drawn at random from its arm's rows. The prediction is the "
            "study's model at the same means."
        )
        notes = Text(" ".join(replay_notes(summary)), "caution")
        self.setLayout(column(about, self.table, notes, self.status, buttons, margin=12))
        self.runner.progressed.connect(self._show)
        self.runner.finished.connect(self._show)
        self.runner.failed.connect(self.status.say)
        self.finished.connect(self.runner.shut_down)
        policies = [(each.name, each.policy) for each in result.strategies] if result.is_final else None
        self.runner.start(lambda workers: replay_live(result.study, summary, workers, policies))

    def _show(self, found: tuple[Replayed, ...]) -> None:
        self.table.fill(replay_table(found, self._units))
        self.status.say("Replaying…" if self.runner.is_running else "")
