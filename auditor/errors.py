"""Errors that a user can mend. Each message names the cause and the next step."""


class AuditorError(Exception):
    """The base of every error that a user can mend."""

    def __reduce__(self) -> tuple[object, ...]:
        """Unpickle without calling `__init__`, whose parameters differ between subclasses."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class InputError(AuditorError):
    """A file, name or value that can't be used as given."""


class StoreError(AuditorError):
    """The project can't be opened, read or written."""


class BusyError(StoreError):
    """Another window or command is writing to the project. Trying again later will do."""


class OvertakenError(BusyError):
    """Someone changed what a write relied on while it was being made. Making it again will do."""


class ReopenError(StoreError):
    """The project was replaced or purged while it was open. Opening it again will do."""


class CancelledError(AuditorError):
    """The user stopped long work. Nothing is half written."""

    def __init__(self) -> None:
        super().__init__("Cancelled.")


class AbandonedError(CancelledError):
    """Raised by a progress callback to stop without waiting for the calls under way."""
