"""Colours, light and dark."""

from dataclasses import dataclass

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from ..presentation.charts.chart import INK


@dataclass(frozen=True)
class Theme:
    window: str
    base: str
    button: str
    ink: str
    faint: str
    fault: str
    caution: str
    series: tuple[str, ...]
    """After Okabe and Ito: told apart with any colour vision."""

    def colour(self, index: int, alpha: int = 255) -> QColor:
        colour = QColor(self.ink if index == INK else self.series[index % len(self.series)])
        colour.setAlpha(alpha)
        return colour


LIGHT = Theme(
    "#f3f4f6", "#ffffff", "#fafafb", "#1c2026", "#69707a", "#b3261e", "#8a5300",
    ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f6f6f", "#7b52ab", "#9a9400", "#8c510a",
     "#00868b", "#b2182b", "#5a8f29", "#3f3fbf"),
)  # fmt: skip
DARK = Theme(
    "#25282d", "#191b1f", "#2b2e34", "#e8eaed", "#a9b0ba", "#ff8a80", "#f2c063",
    ("#56b4e9", "#f07c2e", "#2fc79b", "#e192bd", "#f0b429", "#5f86f2", "#b0b0b0", "#b08ee0", "#f0e442", "#c99560",
     "#4fd6d6", "#ff6b7a", "#9bd45f", "#a9a9ff"),
)  # fmt: skip
APPEARANCES = ("System", "Light", "Dark")


def current() -> Theme:
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def arrow() -> QIcon:
    """Pointing down. Qt's own arrows are black, and vanish in the dark."""
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("#858c96"))
        painter.drawPolygon([QPoint(14, 23), QPoint(50, 23), QPoint(32, 43)])
    return QIcon(picture)


def apply(appearance: str) -> None:
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if appearance == "Dark" or (appearance == "System" and system_is_dark) else LIGHT
    role, palette = QPalette.ColorRole, QPalette(QColor(theme.button), QColor(theme.window))
    for roles, colour in (
        ((role.Base, role.ToolTipBase), theme.base),
        ((role.AlternateBase,), theme.window),
        ((role.Text, role.WindowText, role.ButtonText, role.ToolTipText), theme.ink),
        ((role.PlaceholderText,), theme.faint),
        ((role.Highlight, role.Accent, role.Link), theme.series[0]),
        ((role.HighlightedText,), theme.base),
        # Two roles that the style leaves alone carry faults and cautions, so that labels follow the theme.
        ((role.BrightText,), theme.fault),
        ((role.LinkVisited,), theme.caution),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    QApplication.setPalette(palette)
    QApplication.setStyle("Fusion")  # after the palette, as widgets with a style sheet take their colours now
    palette.setColor(role.Base, QColor("#565c66" if theme is DARK else theme.base))  # or an empty box vanishes
    QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]
