"""The menu bar."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QTextCursor
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QMenu, QMessageBox, QTextBrowser, QWidget

from ..about import version
from ..resources import EXAMPLES, HELP
from ..study.file import load_study
from . import theme
from .dialogs.past_tests_dialog import learn_from_past_tests
from .document.amending import can_amend
from .document.draft import StudyDraft
from .document.plan_lock import unlock
from .document.study_files import StudyFiles
from .jobs.calculation import Calculation
from .report.saver import DATES, HTML, PDF
from .widgets.basic import add_action, named
from .widgets.layouts import column

_Key = QKeySequence.StandardKey


CALENDAR_EXAMPLE = EXAMPLES / "checkout-calendar.toml"

_LIVE_VIEWS = (
    ("Live: the papers' loss (regret) curves", "optimal-two-arms", "Compare"),
    ("Live: the posterior of a mean and a variance", "new-supplier", "Posterior"),
    ("Live: the search for a saddle point", "new-supplier", "Saddle point"),
    ("Live: the search for the best of all plans", "best-plan", "Saddle point"),
)

Show = Callable[[Path, str], None]
"""Opens an example on the view with this title."""


def add_examples_menu(window: QMainWindow, show: Show) -> None:
    """The menu is filled when it is first opened, since that reads every example."""
    examples = window.menuBar().addMenu("E&xamples")
    examples.aboutToShow.connect(partial(fill_examples, examples, show))


def fill_examples(menu: QMenu, show: Show) -> None:
    """The analyst's examples, the papers' live views, and the papers' figures."""
    if not menu.isEmpty():
        return
    _add_studies(menu, EXAMPLES, "Plan", show)
    menu.addSeparator()
    for text, name, view in _LIVE_VIEWS:
        menu.addAction(text, partial(show, EXAMPLES / f"{name}.toml", view))
    _add_studies(menu.addMenu("The papers' figures"), EXAMPLES / "paper-figures", "Compare", show)


def _add_studies(menu: QMenu, folder: Path, view: str, show: Show) -> None:
    for path in sorted(folder.glob("*.toml"), key=lambda path: (path != CALENDAR_EXAMPLE, path.name)):
        menu.addAction(load_study(path).title, partial(show, path, view))


def add_file_menu(window: QMainWindow, files: StudyFiles, report: Callable[[str, bool], None]) -> None:
    """`report` takes the file dialog's filter, and whether the summary alone is wanted."""
    menu = window.menuBar().addMenu("&File")
    add_action(menu, "&New study…", files.new, _Key.New)
    add_action(menu, "New study from a data &file…", files.new_from_data)
    add_action(menu, "&Open…", files.choose_study, _Key.Open)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(files.fill_recent, recent))
    add_action(menu, "&Import past results…", files.choose_data, "Ctrl+I")
    add_action(menu, "Import a fo&lder…", files.choose_folder)
    pasted = QApplication.clipboard().text
    add_action(menu, "Import from the &clipboard…", lambda: files.import_data(pasted()), "Ctrl+Shift+V")
    menu.addSeparator()
    add_action(menu, "&Save", files.save, _Key.Save)
    add_action(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    add_action(menu, "Report as &PDF…", partial(report, PDF, False), "Ctrl+R")
    add_action(menu, "Report as &HTML…", partial(report, HTML, False))
    add_action(menu, "One-page su&mmary as PDF…", partial(report, PDF, True), "Ctrl+Shift+R")
    add_action(menu, "Plan's &dates for a calendar…", partial(report, DATES, False))
    menu.addSeparator()
    add_action(menu, "&Quit", window.close, "Ctrl+Q")


def add_study_menu(
    window: QMainWindow,
    draft: StudyDraft,
    calculation: Calculation,
    pin: Callable[[], None],
    replay: Callable[[], None],
    lock: Callable[[], None],
    amend: Callable[[], None],
) -> QMenu:
    """The history, the lock, amendments, scenarios, replay and the calculation."""
    menu = window.menuBar().addMenu("&Study")
    undo, redo = add_action(menu, "&Undo", draft.undo, _Key.Undo), add_action(menu, "&Redo", draft.redo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    draft.changed.connect(lambda: undo.setEnabled(draft.can_undo))
    draft.changed.connect(lambda: redo.setEnabled(draft.can_redo))
    menu.addSeparator()
    locking = add_action(menu, "&Lock the plan", lock, "Ctrl+L")
    amending = add_action(menu, "A&mend…", amend, "Ctrl+E")
    draft.changed.connect(lambda: amending.setEnabled(can_amend(draft)))
    unlocking = add_action(menu, "U&nlock the plan…", partial(unlock, window, draft))
    draft.changed.connect(lambda: locking.setEnabled("plan" not in draft.document))
    draft.changed.connect(lambda: unlocking.setEnabled("plan" in draft.document))
    menu.addSeparator()
    add_action(menu, "&Pin as a scenario", pin, "Ctrl+P")
    add_action(menu, "Learn from past &tests…", partial(learn_from_past_tests, window, draft))
    add_action(menu, "Replay on real &data…", replay)
    menu.addSeparator()
    add_action(menu, "&Cancel the calculation", calculation.cancel, "Esc")
    add_action(menu, "Calculate &again", calculation.restart, "F5")
    return menu


def add_view_menu(
    window: QMainWindow,
    places: dict[str, Callable[[], None]],
    scales: list[QAction],
    appearance: str,
    set_appearance: Callable[[str], None],
) -> None:
    """An entry for each of the `places`, Today first and then the tabs; the units; and the appearance."""
    menu = window.menuBar().addMenu("&View")
    for index, (title, show) in enumerate(places.items()):
        add_action(menu, title, show, f"Ctrl+{index or 'T'}")
    menu.addSeparator()
    units = QActionGroup(window)
    units.setExclusionPolicy(QActionGroup.ExclusionPolicy.ExclusiveOptional)
    menu.addActions([units.addAction(each) for each in scales])
    appearances, group = menu.addMenu("&Appearance"), QActionGroup(window)
    for name in theme.APPEARANCES:
        action = group.addAction(add_action(appearances, name, partial(set_appearance, name)))
        action.setCheckable(True)
        action.setChecked(name == appearance)


def add_help_menu(window: QMainWindow) -> None:
    """The help page and the version."""
    menu = window.menuBar().addMenu("&Help")
    add_action(menu, "&Using kbandit", partial(show_help, window), "F1")
    add_action(menu, "&About kbandit", lambda: QMessageBox.about(window, "About kbandit", version()))


def show_help(parent: QWidget) -> QDialog:
    dialog, browser = QDialog(parent), named(QTextBrowser(openLinks=False), "Help")
    browser.document().setDocumentMargin(14)
    browser.setMarkdown(HELP.read_text("utf-8"))
    cursor = QTextCursor(browser.document())
    while cursor.movePosition(QTextCursor.MoveOperation.NextBlock):
        if (shape := cursor.blockFormat()).headingLevel() > 1:  # Qt sets a heading hard against a table
            shape.setTopMargin(18)
            shape.setBottomMargin(6)
            cursor.setBlockFormat(shape)
    dialog.setWindowTitle("kbandit help")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(column(browser))
    dialog.resize(760, 600)
    dialog.show()
    return dialog
