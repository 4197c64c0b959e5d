"""The menu bar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMessageBox

from ..about import version
from . import theme
from .dialogs.help import show_help
from .widgets import add_action

if TYPE_CHECKING:
    from .window import MainWindow

_Key = QKeySequence.StandardKey


def build_menus(window: "MainWindow") -> None:
    bar, files = window.menuBar(), window.files
    menu = bar.addMenu("&File")
    add_action(menu, "&New study…", files.new, _Key.New)
    add_action(menu, "&Open…", files.choose_study, _Key.Open)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(files.fill_recent, recent))
    add_action(menu, "&Import past results…", files.choose_data, "Ctrl+I")
    add_action(
        menu, "Import from the &clipboard…", lambda: files.import_data(QApplication.clipboard().text()), "Ctrl+Shift+V"
    )
    menu.addSeparator()
    add_action(menu, "&Save", files.save, _Key.Save)
    add_action(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    add_action(menu, "Report as &PDF…", partial(window.report, "PDF (*.pdf)"), "Ctrl+R")
    add_action(menu, "Report as &HTML…", partial(window.report, "HTML (*.html)"))
    menu.addSeparator()
    add_action(menu, "&Quit", window.close, "Ctrl+Q")

    menu = bar.addMenu("&Study")
    undo, redo = add_action(menu, "&Undo", window.draft.undo, _Key.Undo), add_action(menu, "&Redo", window.draft.redo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    window.draft.changed.connect(lambda: undo.setEnabled(window.draft.can_undo))
    window.draft.changed.connect(lambda: redo.setEnabled(window.draft.can_redo))
    menu.addSeparator()
    add_action(menu, "&Pin as a scenario", window.pin, "Ctrl+P")
    add_action(menu, "Replay on real &data…", window.replay)
    menu.addSeparator()
    add_action(menu, "&Cancel the calculation", window.calculation.cancel, "Esc")
    add_action(menu, "Calculate &again", window.calculation.restart, "F5")

    examples = bar.addMenu("E&xamples")
    examples.aboutToShow.connect(partial(files.fill_examples, examples))

    menu = bar.addMenu("&View")
    for index, view in enumerate(window.views):
        add_action(menu, view.title, partial(window.tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
    menu.addSeparator()
    menu.addAction(window.standard_units)
    appearances, group = menu.addMenu("&Appearance"), QActionGroup(window)
    for name in theme.APPEARANCES:
        action = group.addAction(add_action(appearances, name, partial(window.set_appearance, name)))
        action.setCheckable(True)
        action.setChecked(name == window.appearance)

    menu = bar.addMenu("&Help")
    add_action(menu, "&Using kbandit", partial(show_help, window), "F1")
    add_action(menu, "&About kbandit", lambda: QMessageBox.about(window, "About kbandit", version()))
