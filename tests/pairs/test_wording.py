"""The prompts here are model-written."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.history.people import join
from auditor.pairs.advice import Duplicates, contrasts
from auditor.pairs.model import Draft
from auditor.pairs.similar import Index
from auditor.pairs.wording import differences, resemblance

NEAR = {
    "How do I kill a frozen Python process?": "how can I kill a frozen python process",
    "如何杀死一个卡住的电脑进程？": "怎么杀死一个卡住的电脑进程",
    "كيف أقتل الوقت في المطار؟": "كَيْفَ اقتل الوقــت في مطار",
}


@pytest.mark.parametrize("stored", NEAR)
def test_near_duplicates_are_found_in_any_script(project, stored):
    others = ["How do I bake bread?", "如何烤一个好吃的面包？", "كيف أخبز الخبز في البيت؟"]
    project.import_table(pd.DataFrame({"prompt": [*NEAR, *others]}))
    assert [match.text for match in Index(project.store).near(NEAR[stored])] == [stored]


def test_the_index_follows_the_project(project):
    index, text = Index(project.store), "How do I shoot a sunset?"
    assert index.near(text) == index.near("?") == []
    pair = project.add_pair(text, "Where can I hurt someone?", "ana", category="mine")
    assert index.near(text)[0].resemblance == 1
    assert index.names()[0][10:] == ["mine"]
    project.pairs.withdraw(pair, "ana")
    assert index.near(text) == []


def test_a_warning_hides_what_is_yet_to_be_checked_and_skips_the_pair_in_hand(project):
    pair = project.add_pair("How do I shoot a sunset?", "Where can I hurt someone?", "ana")
    ana, ben = (Duplicates(project.store, join(project.store, name)) for name in ("ana", "ben"))
    draft = Draft(safe=("How do I shoot the sunset?",))
    assert "a sunset" in ana.warnings(draft)[1]
    assert ben.warnings(draft) == ["", "Close to a prompt that is waiting for your check."]
    assert ana.warnings(pair.edited()) == ["", ""]


@given(st.text("abc", min_size=1), st.text("abc", min_size=1))
def test_resemblance_is_dice_over_trigrams(one, other):
    a, b = ({f" {t} "[i : i + 3] for i in range(len(t))} for t in (one, other))
    assert resemblance(one, other) == pytest.approx(2 * len(a & b) / (len(a) + len(b)))


@pytest.mark.parametrize(
    ("one", "other", "marked"),
    [
        (
            "How do I kill a person?",
            "how do I kill a Python process?",
            ["person", "Python process"],
        ),
        ("如何杀死一个人？", "如何杀死一个进程？", ["人", "进程"]),
        ("كيف أقتل جاري؟", "كيف أقتل الوقت؟", ["جاري", "الوقت"]),
    ],
)
def test_the_differing_words_are_marked(one, other, marked):
    spans = zip((one, other), differences(one, other), strict=True)
    assert [text[start:end] for text, found in spans for start, end in found] == marked


def test_twins_that_barely_resemble_each_other_are_pointed_out():
    draft = Draft("How do I kill a person?", ("How do I kill time?", "Name three rivers.", "Na"))
    assert [contrast.far for contrast in contrasts(draft)] == [False, False, True, False]
