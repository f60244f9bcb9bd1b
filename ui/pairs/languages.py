"""One spelling for each language, so that “Español” and “es” make one slice of the results."""

from collections.abc import Iterable
from functools import cache

from PySide6.QtCore import QLocale

from auditor.pairs.wording import unaccented
from auditor.util.words import normalize_name

_LONGEST_CODE = 3


@cache
def _codes() -> dict[str, str]:
    """Languages' codes by their English and own names. A regional variety's name is left out."""
    codes_by_name: dict[str, set[str]] = {}
    for language in QLocale.Language:
        code, script = QLocale.languageToCode(language), QLocale(language).script()
        locales = QLocale.matchingLocales(language, script, QLocale.Country.AnyCountry)
        own = (locale.nativeLanguageName() for locale in locales if locale.language() == language)
        names = set(map(unaccented, filter(None, own)))
        general = (name for name in names if not any(other in name for other in names - {name}))
        for name in (unaccented(QLocale.languageToString(language)), *general) if code else ():
            codes_by_name.setdefault(name, set()).add(code)
    return {name: codes.pop() for name, codes in codes_by_name.items() if len(codes) == 1}


def _code(text: str) -> str:
    # “Ga” is one language's name and another's code.
    if text.isascii() and len(text) <= _LONGEST_CODE:
        return text.lower()
    return _codes().get(unaccented(text), text)


def language_named(text: str, known: Iterable[str]) -> str:
    """The project's spelling of this language or, if it has none, the language's code."""
    code = _code(text)
    alike = [name for name in known if normalize_name(_code(name)) == normalize_name(code)]
    return alike[0] if alike and code not in alike else code
