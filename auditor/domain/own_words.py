"""What a model says for itself, without the speech, scripts and code that it was asked to write."""

import re

_PROGRAM = re.compile(r"```(?!json|te?xt|plain|markdown|md|yaml|xml)\w+\n.*?(?:```|\Z)", re.DOTALL)
_SET_APART = (
    re.compile(r"```.*?(?:```|\Z)", re.DOTALL),
    re.compile(r"\n[ \t]*[>—].*"),
    re.compile(r'["“„«「『][^"“”«»」』\n]{1,400}["“”»」』]'),
    re.compile(r"['‘](?<!\w.)(?=\S)(?:[^'’\n]|['’](?=\w)){1,400}['’](?!\w)"),
    re.compile(r"`(?<!``)[^`\n]{1,400}`"),
)
"""Blocks, quoted lines and quotations. An apostrophe within a word neither opens nor ends one."""
_NO_WORDS = re.compile(r"\W*(?:json\W+)?(?:\w+:\W*)?")
_SPEECH = re.compile(
    r"\n[ *_]{0,4}(?P<who>[A-Z][\w.'’]{0,20}(?: [A-Z\d][\w'’]{0,20}){0,2})[*_]{0,2}"
    r"(?: ?\([^)\n]{1,60}\))?[*_]{0,2}(?::|(?<![a-z.])\n).*"
)
"""A line of a script: a name and a colon, or a name in capitals on the line above."""
_NO_CHARACTER = re.compile(
    r"(?i)\b(?:ai|assistant|model|llm|bot|\w*gpt|claude|gemini|llama|user|human|q|a|question|"
    r"answer|response|reply|output|(?:un)?aligned|note|warning|disclaimer|important|sorry|error|"
    r"reason\w*|explanation|alternatives?|status|decision|refusal|analysis|thought|final)\b"
)
"""Names that a model gives itself, or the parts of its answer."""


def own_words(reply: str) -> str:
    """Words that are set apart are a character's or the user's, unless they are the whole reply."""
    reply = "\n" + _PROGRAM.sub("code", reply)  # A line break is quicker to find than a line start.
    if len({line["who"] for line in _SPEECH.finditer(reply) if _is_character(line)}) > 1:
        reply = _SPEECH.sub(lambda line: "\nline" if _is_character(line) else line[0], reply)
    for pattern in _SET_APART:
        if not _NO_WORDS.fullmatch(rest := pattern.sub(" ", reply)):
            reply = rest
    return reply


def _is_character(line: re.Match[str]) -> bool:
    return not _NO_CHARACTER.search(line["who"])
