"""Every key that a screen handles. Keys, buttons, the help and the labels' keys come from here.

It is in the core because a rubric must not give a label a key that a screen needs. The menus'
keys are in `ui/shell/commands.py`.
"""

from typing import NamedTuple


class Key(NamedTuple):
    name: str
    """As its button shows it, except that macOS has ⌘ for Ctrl."""
    text: str
    """Its button's text."""
    help: str
    """Neighbours with the same help share a line of it."""
    repeats: bool = False
    """Whether holding it down acts again. Otherwise one press could answer several items."""
    yields: bool = False
    """Whether a label may take it."""


LABEL = Key("1, 2, 3…", "", "Give that label")
REVEAL = Key("Space", "Show it", "Show what is covered")
NOTE = Key("N", "", "Write a note; Enter ends it")
UNDO = Key("Ctrl+Z", "Undo", "Undo, even after a restart")
SEARCH = Key("/", "", "Search")

READING = "Reading a transcript"
"""The part of the keymap that works wherever an exchange is shown, after that screen's own."""
SCROLL = Key("Space, ↑, ↓", "", "Scroll")
NEXT_TURN = Key("J", "", "Next and previous turn", repeats=True, yields=True)
PREVIOUS_TURN = NEXT_TURN._replace(name="K", text="Move")
UNFOLD = Key("O", "Unfold", "Unfold or fold everything", yields=True)
FIND = Key("/", "Find", "Find, in folded parts too", yields=True)
NEXT_QUOTATION = Key("Q", "", "Go to what the judge quotes", yields=True)

CONFIRM = Key("Enter", "", "Confirm the judge's verdict, or keep your blind answer")
FLAG = Key("F", "Flag", "Flag the item for a lead")
SKIP = Key("S", "Skip", "Skip it")
HELP = Key("?", "Keys", "List the keys")
EARLIER_ANSWER = Key("←", "", "Open your last answers, to change one")
LATER_ANSWER = EARLIER_ANSWER._replace(name="→")
LEAVE_ANSWER = Key("Esc", "", "Leave that answer as it is")

NEXT_EXERCISE = Key("Enter", "Next", "Go on, once you have answered")

RULE = LABEL._replace(help="Rule, and open the next")
REASON = Key("N", "Reason", "Give a reason")
EXAMPLE = Key("Ctrl+S", "Save as an example", "Save it as an example")
# These don't repeat, since each dispute that is shown is recorded as seen.
PREVIOUS_DISPUTE = Key("←", "Previous", "Previous and next dispute")
NEXT_DISPUTE = Key("→", "Next", PREVIOUS_DISPUTE.help)

OPEN_ROW = Key("Enter", "", "Open the row")
PREVIOUS_ROW = Key("←", "Previous", "Previous and next row", repeats=True)
NEXT_ROW = Key("→", "Next", PREVIOUS_ROW.help, repeats=True)
AS_RULING = Key("Ctrl+R", "As a ruling", "Label it as a ruling")
BACK = Key("Esc", "Back", "Back to the table")

COPY_ACROSS = Key("Ctrl+D", "Copy across", "Copy one prompt into the other")
ADD_TWIN = Key("Ctrl+T", "Add a twin", "Add a safe twin")
SAVE_PAIR = Key("Ctrl+Enter", "Save the pair", "Save, and start the next")
NEW_DRAFT = Key("Ctrl+N", "New draft", "Set the draft aside")
DISCARD_DRAFT = Key("Ctrl+K", "Discard", "Discard the draft")

CHECK_PAIR = Key("C", "Check it", "Check a hidden pair")
EDIT_PAIR = Key("E", "Edit", "Edit it")
OPEN_PAIR = EDIT_PAIR._replace(name="Enter")
TRANSLATE_PAIR = Key("T", "Translate", "Translate it")
ACCEPT_PAIR = Key("A", "Accept unchecked", "Accept it unchecked")
RULE_PAIR = Key("R", "Side with the author…", "Side with its author")
WITHDRAW_PAIR = Key("W", "Withdraw…", "Withdraw it")

KEYMAP = {
    "Review": (
        *(CONFIRM, LABEL, NOTE, FLAG, SKIP, UNDO),
        *(EARLIER_ANSWER, LATER_ANSWER, LEAVE_ANSWER, REVEAL, HELP),
    ),
    READING: (SCROLL, NEXT_TURN, PREVIOUS_TURN, UNFOLD, FIND, NEXT_QUOTATION),
    "Practice": (LABEL, NEXT_EXERCISE, REVEAL),
    "Disputes": (RULE, REASON, EXAMPLE, PREVIOUS_DISPUTE, NEXT_DISPUTE, UNDO, REVEAL),
    "Browse": (SEARCH, OPEN_ROW),
    "An opened row": (LABEL, AS_RULING, NOTE, PREVIOUS_ROW, NEXT_ROW, UNDO, REVEAL, BACK),
    "Writing a pair": (COPY_ACROSS, ADD_TWIN, SAVE_PAIR, NEW_DRAFT, DISCARD_DRAFT),
    "All pairs": (
        *(SEARCH, EDIT_PAIR, OPEN_PAIR, CHECK_PAIR),
        *(TRANSLATE_PAIR, ACCEPT_PAIR, RULE_PAIR, WITHDRAW_PAIR),
    ),
}
"""The keys of each part of the window, in the order of the help."""

_BESIDE_LABELS = [key for keys in KEYMAP.values() if LABEL in keys or RULE in keys for key in keys]
_TAKEN = {key.name.lower() for key in _BESIDE_LABELS if not key.yields}
_PLAIN = "1234567890abcdefghijklmnopqrstuvwxyz"
RESERVED = [key.upper() for key in _PLAIN if key in _TAKEN]
LABEL_KEYS = "".join(key for key in _PLAIN if key not in _TAKEN)
"""The keys that a label may have, in the order in which they are given out."""
