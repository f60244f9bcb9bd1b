"""Languages by their names, where files have codes."""

from PySide6.QtCore import QLocale


def language_name(code: str) -> str:
    """“English” for “en”, and “Portuguese (BR)” for “pt-BR”. Anything else stays as it is."""
    first, _, variety = code.replace("_", "-").partition("-")
    language = QLocale.codeToLanguage(first)
    if language in (QLocale.Language.AnyLanguage, QLocale.Language.C):
        return code
    return QLocale.languageToString(language) + f" ({variety})" * bool(variety)
