"""One user's preferences on one computer, declared once."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from auditor.util.user_dirs import user_folder

RECENT = 8


@dataclass
class Preferences:
    theme: str = "system"
    """system, light or dark."""
    text_scale: float = 1.0
    window: str = ""
    """Its size and place, as Qt saves them."""
    recent: list[str] = field(default_factory=list)
    """Projects, latest first. An address is kept without its password."""
    names: dict[str, str] = field(default_factory=dict)
    """Who this user is, by project id."""
    last_name: str = ""
    notice_seen: bool = False
    cover_harmful: bool = False
    mark_phrases: bool = True
    break_minutes: int = 0
    guidelines_read: dict[str, int] = field(default_factory=dict)
    """The version that was last read, by project, reviewer and rubric."""
    practice: dict[str, dict[str, bool]] = field(default_factory=dict)
    """Under the same keys, once practice was taken or declined: the exercises of a round that is
    under way, and whether each was answered rightly."""
    feedback_read: dict[str, list[int]] = field(default_factory=dict)
    """What has been opened under For you, by project and reviewer."""

    @classmethod
    def load(cls) -> "Preferences":
        """Whatever is missing or unreadable takes its default."""
        preferences = cls()
        with suppress(OSError, ValueError, AttributeError):
            saved = json.loads((user_folder() / "preferences.json").read_text("utf-8"))
            for name, default in asdict(preferences).items():
                if type(saved.get(name)) is type(default):
                    setattr(preferences, name, saved[name])
        return preferences

    def save(self) -> None:
        with suppress(OSError):  # Losing a preference mustn't interrupt anyone's work.
            aside = user_folder() / "preferences.new"
            aside.write_text(json.dumps(asdict(self), indent=1), "utf-8")
            aside.replace(aside.with_suffix(".json"))

    def remember(self, location: str) -> None:
        if self.recent[:1] != [location]:
            self.recent = list(dict.fromkeys([location, *self.recent]))[:RECENT]
            self.save()
