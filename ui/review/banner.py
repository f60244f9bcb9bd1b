"""The news above an item, such as that the aim is reached or that it is time for a break."""

import time

from auditor.ui.widgets.basics import Text

_STAYS_FOR = 5
"""Answers. After just one, a quick reviewer would never read it."""
_BREAK_SECONDS = 180
"""A pause this long counts as a break."""


class Banner(Text):
    def __init__(self) -> None:
        super().__init__("", "notice", wrap=True)
        self._answers_left = 0
        self._last_break = self._last_answer = time.monotonic()

    def announce(self, news: str) -> None:
        self._answers_left = _STAYS_FOR
        self.say(news)

    def answered(self, break_minutes: int) -> None:
        """Let old news go, and suggest a break if they have worked that long without one."""
        now = time.monotonic()
        self._answers_left -= 1
        if now - self._last_answer > _BREAK_SECONDS:
            self._last_break = now
        self._last_answer = now
        if self._answers_left > 0:
            return
        self.say("")
        if break_minutes and now - self._last_break >= break_minutes * 60:
            self._last_break = now
            worked = f"You have been reviewing for {break_minutes} minutes."
            self.announce(f"{worked} Time for a break? Your answers are saved.")
