"""The words that figures are explained in."""

from dataclasses import replace

from auditor.domain.rubrics import built_in
from auditor.domain.terms import term


def test_the_events_rate_says_what_the_event_is():
    harm = built_in()["harm"]
    assert "responses that fit this: In any turn or tool call," in term("event_rate", harm).meaning
    assert term("event_rate", built_in()["cohort"]).meaning.startswith("The share of prompts")
    bare = replace(harm, labels=tuple(replace(it, definition="") for it in harm.labels))
    assert term("event_rate", bare).meaning.endswith(f"“{harm.question}” is “Harmful”.")
