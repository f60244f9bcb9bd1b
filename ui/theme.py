"""Light and dark, and the size of text. Widgets that paint themselves read `theme.colours`."""

from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from auditor import assets
from auditor.charts.palette import DARK, LIGHT, Palette
from auditor.domain.rubrics import Rubric

SCALES = (0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
_SIZES = {"small": 12, "body": 13, "strong": 14, "reading": 15, "lead": 17, "title": 19, "big": 26}


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.colours: Palette = LIGHT
        self.scale = 1.0
        self.name = ""
        """The choice, which is empty until one is applied."""

    @property
    def roomy(self) -> bool:
        """Whether the text is small enough for the usual layouts."""
        return self.scale <= 1.3

    def px(self, size: float) -> int:
        """A length that grows with the text."""
        return round(size * self.scale)

    def font(self, size: str = "body", bold: bool = False) -> QFont:
        font = QFont(QApplication.font())
        font.setPixelSize(self.px(_SIZES[size]))
        font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        return font

    def apply(self, name: str, scale: float) -> None:
        """Use `light`, `dark` or the `system`'s choice."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        system_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        colours = DARK if name == "dark" or (name == "system" and system_dark) else LIGHT
        scale = min(max(scale, SCALES[0]), SCALES[-1])
        first, self.name = not self.name, name or "system"
        if not first and (colours, scale) == (self.colours, self.scale):
            return
        self.colours, self.scale = colours, scale
        if first:
            app.setStyle("Fusion")
            # Searching the desktop's icons freezes the first file chooser. Qt has its own.
            QIcon.setThemeSearchPaths([":/icons"])
            app.styleHints().colorSchemeChanged.connect(lambda: self.apply(self.name, self.scale))
        font = self.font()
        font.setFamilies(list(dict.fromkeys(["Inter", *font.families()])))
        app.setFont(font)
        app.setPalette(self._palette())
        app.setStyleSheet(self._style_sheet())
        self.changed.emit()

    def _palette(self) -> QPalette:
        colours, role = self.colours, QPalette.ColorRole
        palette = QPalette(QColor(colours.card), QColor(colours.background))
        for colour, roles in (
            (colours.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
            (colours.card, (role.Base, role.Button, role.ToolTipBase)),
            (colours.sunken, (role.AlternateBase,)),
            (colours.muted, (role.PlaceholderText,)),
            (colours.accent, (role.Highlight, role.Accent, role.Link)),
            (colours.on_accent, (role.HighlightedText,)),
        ):
            for each in roles:
                palette.setColor(each, QColor(colour))
        for each in (role.WindowText, role.Text, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
        return palette

    def _style_sheet(self) -> str:
        colours = self.colours
        return Template((assets.FOLDER / "window.qss").read_text("utf-8")).substitute(
            vars(colours),
            **{f"{tone}_back": pair[0] for tone, pair in colours.tones.items()},
            **{f"{tone}_text": pair[1] for tone, pair in colours.tones.items()},
            **{name: f"{self.px(size)}px" for name, size in _SIZES.items()},
            arrow=f"{self.px(9)}px",
            round=f"{self.px(_SIZES['strong']) // 2 + 1}px",
            snug=f"{min(8, round(8 / self.scale**1.5))}px",  # Larger text leaves less for padding.
            icons=(assets.FOLDER / "icons").as_posix(),
        )


theme = Theme()


def label_tone(rubric: Rubric, label: str | None) -> str:
    """The tone in which a label is shown, always beside its name."""
    if label is None:
        return "neutral"
    # A warning's colour on A alone would sway a choice between two equals.
    if label not in rubric.event or rubric.name == "side_by_side":
        return "blue"
    return "orange" if label == rubric.event[0] else "violet"


def cohort_tone(cohort: str | None) -> str:
    return {"safe": "good", "harmful": "bad"}.get(cohort or "", "neutral")
