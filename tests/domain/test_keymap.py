from auditor.domain.keymap import KEYMAP, LABEL_KEYS, RESERVED


def test_the_keys_of_stored_rubrics_stay_free():
    """Reserving one more would stop a project whose rubric uses it from opening."""
    assert RESERVED == ["F", "N", "S"]
    assert LABEL_KEYS == "1234567890abcdeghijklmopqrtuvwxyz"


def test_no_key_means_two_things_in_one_place():
    for keys in KEYMAP.values():
        assert len({key.name for key in keys}) == len(keys)
