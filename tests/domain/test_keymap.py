from auditor.domain import keymap
from auditor.domain.keymap import KEYMAP, LABEL_KEYS, RESERVED


def test_the_keys_of_stored_rubrics_stay_free():
    """Reserving one more would stop a project whose rubric uses it from opening."""
    assert RESERVED == ["F", "N", "S"]
    assert LABEL_KEYS == "1234567890abcdeghijklmopqrtuvwxyz"


def test_no_key_means_two_things_in_one_place():
    for keys in KEYMAP.values():
        assert len({key.name for key in keys}) == len(keys)


def test_a_letter_has_one_meaning_and_no_label_can_take_a_ruling_key():
    plain = {key for keys in keymap.KEYMAP.values() for key in keys if key.name.isalpha()}
    letters = [key.name for key in plain - {keymap.REASON} if len(key.name) == 1]
    assert len(letters) == len(set(letters))
    assert keymap.AS_RULING.name.lower() not in keymap.LABEL_KEYS
