from auditor.domain import keymap
from auditor.ui.widgets.bindings import Bindings
from tests.ui.driving import dialog, press, words


def test_every_key_in_the_help_is_bound(open_window, project, truth, monkeypatch):
    bound, bind = set(), Bindings.bind

    def note(bindings, key, *rest):
        bound.add((bindings._part, key))
        bind(bindings, key, *rest)

    monkeypatch.setattr(Bindings, "bind", note)
    window = open_window(project)
    for screen in ("Disputes", "Browse", "Pairs", "Review"):
        window.workspace.go(screen)
    window.workspace.screens["Review"].panes.guideline.practise()
    dialog().reject()
    listed = {(part, key) for part, keys in keymap.KEYMAP.items() for key in keys}
    widgets_own = {keymap.LABEL, keymap.RULE, keymap.SCROLL, keymap.OPEN_ROW}
    assert {key for _, key in listed - bound} == widgets_own
    press(window, "?")
    shown = words(dialog())
    assert all(key.name in shown and key.help in shown for _, key in listed)
