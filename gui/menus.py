"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox

from ..about import version
from . import theme
from .help import show_help

if TYPE_CHECKING:
    from .window import MainWindow

_Key = QKeySequence.StandardKey


def _add(menu: QMenu, text: str, action: Callable[[], object], shortcut: _Key | str = "") -> QAction:
    added = menu.addAction(text)
    added.setShortcut(QKeySequence(shortcut))
    added.triggered.connect(lambda: action())
    return added


def build_menus(window: "MainWindow") -> None:
    bar, files = window.menuBar(), window.files
    menu = bar.addMenu("&File")
    _add(menu, "&New study…", files.new, _Key.New)
    _add(menu, "&Open…", files.choose_study, _Key.Open)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(files.fill_recent, recent))
    _add(menu, "&Import past results…", files.choose_data, "Ctrl+I")
    _add(
        menu, "Import from the &clipboard…", lambda: files.import_data(QApplication.clipboard().text()), "Ctrl+Shift+V"
    )
    menu.addSeparator()
    _add(menu, "&Save", files.save, _Key.Save)
    _add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    _add(menu, "Report as &PDF…", partial(window.report, "PDF (*.pdf)"), "Ctrl+R")
    _add(menu, "Report as &HTML…", partial(window.report, "HTML (*.html)"))
    menu.addSeparator()
    _add(menu, "&Quit", window.close, "Ctrl+Q")

    menu = bar.addMenu("&Study")
    undo, redo = _add(menu, "&Undo", window.draft.undo, _Key.Undo), _add(menu, "&Redo", window.draft.redo)
    redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
    window.draft.changed.connect(lambda: undo.setEnabled(window.draft.can_undo))
    window.draft.changed.connect(lambda: redo.setEnabled(window.draft.can_redo))
    menu.addSeparator()
    _add(menu, "&Pin as a scenario", window.pin, "Ctrl+P")
    _add(menu, "Replay on real &data…", window.replay)
    menu.addSeparator()
    _add(menu, "&Cancel the calculation", window.calculation.cancel, "Esc")
    _add(menu, "Calculate &again", window.calculation.restart, "F5")

    examples = bar.addMenu("E&xamples")
    examples.aboutToShow.connect(partial(files.fill_examples, examples))

    menu = bar.addMenu("&View")
    for index, view in enumerate(window.views):
        _add(menu, view.title, partial(window.tabs.setCurrentIndex, index), f"Ctrl+{index + 1}")
    menu.addSeparator()
    menu.addAction(window.standard_units)
    appearances, group = menu.addMenu("&Appearance"), QActionGroup(window)
    for name in theme.APPEARANCES:
        action = group.addAction(_add(appearances, name, partial(window.set_appearance, name)))
        action.setCheckable(True)
        action.setChecked(name == window.appearance)

    menu = bar.addMenu("&Help")
    _add(menu, "&Using kbandit", partial(show_help, window), "F1")
    _add(menu, "&About kbandit", lambda: QMessageBox.about(window, "About kbandit", version()))
