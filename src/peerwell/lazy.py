"""Importing and building on first use, so that a call pays only for what it needs."""

import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

Part = TypeVar("Part")


def exports(package: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`, given the module within it that holds each name."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find


class part(cached_property[Part]):
    """A `cached_property` that is built once, even if several threads ask at the same time."""

    def __init__(self, build: Callable[[Any], Part]) -> None:
        super().__init__(build)
        self._building = threading.RLock()

    if not TYPE_CHECKING:  # the types are those of the base

        def __get__(self, instance, owner=None):
            with self._building:
                return super().__get__(instance, owner)


class memo(cached_property[Part]):
    """A `cached_property` for what a request works out. Python 3.11's has one lock for all
    instances, so that each request would wait for every other."""

    if not TYPE_CHECKING:

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = instance.__dict__[self.attrname] = self.func(instance)
            return value
