"""Keeping values that are slow to work out, until what they depend on changes."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


class Cache:
    """Values by key. Two threads may both work out a missing value; neither waits for the other."""

    def __init__(self) -> None:
        self._values: dict[object, tuple[object, Any]] = {}

    def get(self, key: object, work: Callable[[], T], depends_on: object = None) -> T:
        """The value for `key`, from `work` if there is none or `depends_on` is now different.

        A key starts with the function or class that makes the value, so that no two can clash.
        """
        held = self._values.get(key)
        if held is None or held[0] != depends_on:
            held = self._values[key] = depends_on, work()
        value: T = held[1]
        return value


class HasCache(Protocol):
    @property
    def cache(self) -> Cache: ...


Owner = TypeVar("Owner", bound=HasCache)


def cached(work: Callable[Concatenate[Owner, P], T]) -> Callable[Concatenate[Owner, P], T]:
    """Keep a function's results in the cache of its first argument, by its other arguments.

    The function may read only what that cache depends on: see `History.cache`, `Dataset.cache`
    and `Snapshot.cache`.
    """

    @wraps(work)
    def lookup(owner: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = work, args, *kwargs.items()
        return owner.cache.get(key, lambda: work(owner, *args, **kwargs))

    return lookup
