"""The fields that name a model on a server, and the notice of where text will go."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from auditor.errors import InputError
from auditor.providers import recent
from auditor.providers.endpoint import CONCURRENCY, Address, Endpoint
from auditor.providers.registry import APIS, provider_for
from auditor.ui.problems import guarded
from auditor.ui.widgets.basics import Choice, Text, button, column, holder, row
from auditor.ui.widgets.dialog import Dialog, form, tell
from auditor.ui.widgets.fields import line, number

_SERVERS = {title: (url, api) for api in APIS for title, url in provider_for(api).servers.items()}
_SETTINGS = {
    "temperature": "Temperature",
    "top_p": "Top-p",
    "max_tokens": "Token limit",
    "seed": "Seed",
    "reasoning_effort": "Effort",
    "concurrency": "Calls at once",
}


class EndpointFields(QWidget):
    """They start from `config`, or else from what this user last chose for this `role`.

    `above` are a dialog's own fields, which line up with these.
    """

    changed = Signal()

    def __init__(
        self,
        role: str,
        config: Mapping[str, Any] | None = None,
        above: Iterable[tuple[str, QWidget]] = (),
    ) -> None:
        super().__init__()
        self._role, config = role, config or recent.last_used(role)
        url, api = str(config.get("url", _SERVERS["Ollama"][0])), config.get("api", "openai")
        self.server = Choice("Server", self._picked)
        self.server.offer((name, name) for name in _SERVERS)
        self.url = line("Address", "https://…/v1", url)
        self.model = line("Model", "Its name on that server", str(config.get("model", "")))
        self.key = line("API key", "Optional if already set")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.keep_key = QCheckBox("Keep")
        self.keep_key.setAccessibleName("Keep the key in the system keyring")
        self.keep_key.setToolTip("Keep the key in the system keyring, for this address alone")
        forget = button("Forget", self._forget_key, "link")
        forget.setAccessibleName("Remove this address's key from the system keyring")
        given = {**config.get("parameters", {}), "concurrency": config.get("concurrency", "")}
        self.settings, grid = dict[str, QLineEdit](), QGridLayout()
        for at, (name, title) in enumerate(_SETTINGS.items()):
            hint = str(CONCURRENCY) if name == "concurrency" else "Default"
            self.settings[name] = line(title, hint, str(given.get(name, "")))
            grid.addLayout(column(Text(title, "small"), self.settings[name], gap=3), *divmod(at, 3))
        named = ("Server", self.server), ("Address", self.url), ("Model", self.model)
        key = holder(row(self.key, self.keep_key, forget))
        grid.setContentsMargins(0, 0, 0, 0)
        self._rare, self._more = holder(grid), button("More settings", self._show_rare, "link")
        fields = form(*above, *named, ("API key", key))
        fields.addRow("", row(self._more, None))
        self.setLayout(column(fields, self._rare, None))
        in_use = config.get("parameters") or config.get("concurrency", CONCURRENCY) != CONCURRENCY
        (self._more if in_use else self._rare).hide()
        self._name_server(url, api)
        self._origin = self.address and self.address.origin
        self.url.textChanged.connect(self._moved)

    @property
    def _preset(self) -> tuple[str, str]:
        return _SERVERS[str(self.server.value())]

    @property
    def address(self) -> Address | None:
        with suppress(InputError):
            return Address.of(self.url.text())
        return None

    def _show_rare(self) -> None:
        self._more.hide()
        self._rare.show()
        self.settings["temperature"].setFocus()
        if isinstance(dialog := self.window(), Dialog):
            dialog.make_room()

    def _picked(self) -> None:
        """A kind of server that has no usual address keeps the one that was typed."""
        if usual := self._preset[0]:
            self.url.setText(usual)

    def _name_server(self, url: str, api: str) -> None:
        names = {preset: name for name, preset in _SERVERS.items()}
        self.server.choose(names.get((url, api)) or names.get(("", api)))

    def _moved(self) -> None:
        origin = self.address and self.address.origin
        if origin != self._origin:  # A key that was typed for one server never follows to another.
            self._origin = origin
            self.key.clear()
        url = self.url.text().strip()
        self._name_server(url, dict(_SERVERS.values()).get(url or "?", self._preset[1]))
        self.changed.emit()

    def _keep_key(self, key: str) -> None:
        from auditor.providers.keys import remember

        remember(self.url.text(), key)

    def _forget_key(self) -> None:
        with guarded(self):
            self._keep_key("")
            tell(self, "Forgotten", "The system keyring now holds no key for this address.")

    def entered(self, key: str) -> Endpoint:
        given = self.settings
        at_once = number(given["concurrency"], int)
        return Endpoint(
            self.url.text(),
            self.model.text(),
            self._preset[1],
            number(given["temperature"], float),
            number(given["top_p"], float),
            number(given["max_tokens"], int),
            number(given["seed"], int),
            given["reasoning_effort"].text().strip() or None,
            CONCURRENCY if at_once is None else at_once,
            key or None,
        )

    def endpoint(self) -> Endpoint:
        """What was entered, which is also remembered for next time."""
        endpoint = self.entered(key := self.key.text().strip())
        if key and self.keep_key.isChecked():
            self._keep_key(key)
        recent.note_use(self._role, endpoint)
        return endpoint


class Destination(Text):
    """Says what will be sent and where, following every one of these fields that is enabled."""

    def __init__(self, what: str, fields: Iterable[EndpointFields]) -> None:
        super().__init__("", "notice", wrap=True)
        self._what, self._fields = what, list(fields)
        for each in self._fields:
            each.changed.connect(self.follow)
        self.follow()

    def follow(self) -> None:
        places = [address for f in self._fields if f.isEnabled() and (address := f.address)]
        where = "; and to ".join(dict.fromkeys(address.destination for address in places))
        self.setText(f"{self._what} will be sent to {where or 'the address that you give'}.")
        self.setProperty("role", "notice" if all(a.local for a in places) else "warning")
        self.style().polish(self)
