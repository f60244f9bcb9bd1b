"""The colours of the window and of the charts that it shares with reports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    background: str
    card: str
    sunken: str
    border: str
    control_border: str
    text: str
    muted: str
    accent: str
    accent_soft: str
    on_accent: str
    sidebar: str
    sidebar_active: str
    sidebar_text: str
    tones: dict[str, tuple[str, str]]
    """(background, text) for neutral, good, bad, blue, orange and violet."""


LIGHT = Palette(
    background="#f3f5f9",
    card="#ffffff",
    sunken="#eef1f6",
    border="#e0e4ec",
    control_border="#c3cad7",
    text="#1b2230",
    muted="#586275",
    accent="#2456c6",
    accent_soft="#a3baee",
    on_accent="#ffffff",
    sidebar="#1b2230",
    sidebar_active="#333e53",
    sidebar_text="#c3cad7",
    tones={
        "neutral": ("#e8ebf3", "#2c3547"),
        "good": ("#dcf1e6", "#14603c"),
        "bad": ("#fbe2e1", "#9c1f1a"),
        "blue": ("#e0e9fc", "#1c449e"),
        "orange": ("#fbe6d6", "#873a06"),
        "violet": ("#ede3fa", "#5c2d9e"),
    },
)

DARK = Palette(
    background="#12161e",
    card="#1b212c",
    sunken="#242b39",
    border="#2b3342",
    control_border="#465166",
    text="#e5e9f1",
    muted="#9ba6b9",
    accent="#7ba3f7",
    accent_soft="#39538c",
    on_accent="#0d1526",
    sidebar="#0b0e14",
    sidebar_active="#262e3e",
    sidebar_text="#b1bacb",
    tones={
        "neutral": ("#2c3444", "#d3d9e5"),
        "good": ("#17392b", "#86dcae"),
        "bad": ("#472322", "#f7a8a3"),
        "blue": ("#213358", "#adc6fb"),
        "orange": ("#462c18", "#f6bd90"),
        "violet": ("#352853", "#d0b6f7"),
    },
)
