"""What a key would be on a US keyboard, for layouts on which it gives no digit or Latin letter."""

import sys

from PySide6.QtGui import QKeyEvent

_PC_ROWS = {2: "1234567890", 16: "QWERTYUIOP", 30: "ASDFGHJKL", 44: "ZXCVBNM"}
"""By the scan code of each row's first key."""
_PC = {first + at: name for first, row in _PC_ROWS.items() for at, name in enumerate(row)}
_X11_OFFSET = 8
_MAC = dict(enumerate("ASDFHGZXCV BQWERYT123465 97 80 OU IP LJ K    NM"))
"""By virtual key code, which on a Mac names a place."""


def us_name(event: QKeyEvent) -> str:
    """The digit or capital letter at this key's place. Empty if there is none."""
    if sys.platform == "darwin":
        # A's code is 0, which is also what an event has that came from no keyboard.
        known = event.nativeVirtualKey() or event.key() > 0x7F
        return _MAC.get(event.nativeVirtualKey(), "").strip() if known else ""
    return _PC.get(event.nativeScanCode() - _X11_OFFSET * (sys.platform != "win32"), "")
