"""When to suggest a break."""

import time

_BREAK_SECONDS = 180
"""A pause this long counts as a break."""


class Breaks:
    def __init__(self) -> None:
        self._last_break = self._last_answer = time.monotonic()

    def reminder(self, minutes: int) -> str:
        """Call it after each answer. Empty unless they have worked that long without a break."""
        now = time.monotonic()
        if now - self._last_answer > _BREAK_SECONDS:
            self._last_break = now
        self._last_answer = now
        if not minutes or now - self._last_break < minutes * 60:
            return ""
        self._last_break = now
        return f"You have been reviewing for {minutes} minutes. Time for a break? All is saved."
