from types import SimpleNamespace

import pytest

from auditor.util import shell_words


@pytest.mark.parametrize(
    ("word", "on_linux", "on_windows"),
    [
        ("judge:j=verdict", "judge:j=verdict", "judge:j=verdict"),
        ("model=Model name", "'model=Model name'", '"model=Model name"'),
        ("score=<0.5", "'score=<0.5'", '"score=<0.5"'),
        ("Q&A:*=", "'Q&A:*='", '"Q&A:*="'),
        ('say "no"', "'say \"no\"'", '"say ""no"""'),
        ("C:\\logs\\a.csv", "'C:\\logs\\a.csv'", "C:\\logs\\a.csv"),
        ("C:\\my logs\\", "'C:\\my logs\\'", '"C:\\my logs\\\\"'),
    ],
)
def test_advice_is_quoted_for_the_users_shell(monkeypatch, word, on_linux, on_windows):
    for platform, typed in (("linux", on_linux), ("win32", on_windows)):
        monkeypatch.setattr(shell_words, "sys", SimpleNamespace(platform=platform))
        assert shell_words.for_shell("--map", word) == f"--map {typed}"
