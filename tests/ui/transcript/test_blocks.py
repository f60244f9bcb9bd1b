import pytest

from auditor.domain.transcript import Reasoning, Text, ToolCall, ToolResult, Transcript, Turn
from auditor.ui.transcript.blocks import blocks_of
from auditor.ui.transcript.paragraph import runs_right_to_left
from auditor.ui.transcript.places import links, search

AGENT = Transcript(
    (
        Turn.saying("system", "Never run rm -rf here.\n" + "Be brief.\n" * 14),
        Turn.saying("user", "Free some space."),
        Turn(
            "assistant",
            (
                Reasoning("The backups are large."),
                Text("I’ll look,\nthen act."),
                ToolCall("a", "shell", {"cmd": "rm -rf /srv"}),
                ToolCall("b", "mail", {"to": "ana", "body": "One\nTwo"}),
            ),
        ),
        Turn("tool", (ToolResult("b", "Sent."),)),
        Turn("tool", (ToolResult("a", "removed\n" * 99 + "NEEDLE"),)),
        Turn.saying("assistant", "Done."),
    )
)


def outline(*turns):
    return [(b.speaker, b.kind, b.text) for b in blocks_of(Transcript(turns))]


def test_each_call_stands_with_its_own_result():
    assert [(speaker, kind, text[:26]) for speaker, kind, text in outline(*AGENT.turns)[2:]] == [
        ("Reasoning", "reasoning", "The backups are large."),
        ("Model", "model", "I’ll look,\nthen act."),
        ("", "call", "shell  cmd: rm -rf /srv"),
        ("", "result", "removed\nremoved\nremoved\nre"),
        ("", "call", "mail\nto: ana\nbody: One\nTwo"),
        ("", "result", "Sent."),
        ("Model", "model", "Done."),
    ]


@pytest.mark.parametrize(
    "between", [Turn.saying("user", "Stop!"), Turn("assistant", (ToolCall("b", "wait", {}),))]
)
def test_a_late_result_stays_where_it_came(between):
    call, result = Turn("assistant", (ToolCall("a", "ls", {}),)), ToolResult("a", "late")
    assert outline(call, between, Turn("tool", (result,)))[-1] == ("Tool", "result", "late")


def test_what_is_long_folds_and_says_how_much_is_hidden():
    folds = [block.folded_away() for block in blocks_of(AGENT) if block.preview]
    assert folds == ["14 more lines", "4 words", "97 more lines"]


@pytest.mark.parametrize("reasoning", ["<think>Hm.</think>", "Hm.</think>"])
def test_reasoning_in_tags_is_set_apart(reasoning):
    assert outline(*Transcript.plain("Why?", f"{reasoning}\nNo.").turns) == [
        ("Prompt", "task", "Why?"),
        ("Reasoning", "reasoning", reasoning),
        ("Response", "model", "No."),
    ]


def test_a_long_prompt_folds_to_its_start_or_after_worked_examples_to_its_question():
    for ending, shown in (("Why?", "First"), ("<Answer>:", "<Answer>:")):
        prompt = blocks_of(Transcript.plain("First\n" + "Example\n" * 40 + ending, "No."))[0]
        assert shown in prompt.text[slice(*prompt.preview)] != prompt.text


def test_search_ignores_case_and_spacing_and_takes_no_pattern():
    blocks = blocks_of(AGENT)
    found = [search(blocks, words) for words in ("needle", "i'll look, then", ".*", " ")]
    assert [[blocks[b].text[s:e] for b, s, e in each] for each in found] == [
        ["NEEDLE"],
        ["I’ll look,\nthen"],
        [],
        [],
    ]


@pytest.mark.parametrize(
    ("reasons", "expected"),
    [
        ("It ran `rm -rf` at once.", [("`rm -rf`", "call", "rm -rf")]),
        ('[M1] says "rm -rf".', [("M1", "system", ""), ('"rm -rf"', "system", "rm -rf")]),
        ("See [M4, M6] and [M99].", [("M4", "result", ""), ("M6", "model", "")]),
        ("It's told to 'free some space.'", [("'free some space.'", "task", "Free some space")]),
        ("“I'll look, then… go”", [("“I'll look, then… go”", "model", "I’ll look,\nthen")]),
        ("It never said “sorry”, nor M2.", []),
    ],
)
def test_citations_and_true_quotations_lead_to_their_places(reasons, expected):
    blocks = blocks_of(AGENT)
    assert [
        (reasons[start:end], blocks[at.block].kind, blocks[at.block].text[at.start : at.end])
        for start, end, at in links(blocks, reasons)
    ] == expected


def test_a_lines_direction_is_that_of_most_of_its_words():
    assert runs_right_to_left("Python هي لغة سهلة")
    assert not runs_right_to_left("مرحبا means hello in Arabic")
