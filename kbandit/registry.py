"""Kinds of a class by their names in a study file, loaded only as far as they are asked for."""

from importlib import import_module
from typing import Generic, TypeVar

Kind = TypeVar("Kind")


class Registry(Generic[Kind]):
    """The `package` lists its `MODULES`, the most used first. Importing one adds its kinds."""

    def __init__(self, package: str) -> None:
        self._package = package
        self._kinds: dict[str, type[Kind]] = {}

    def add(self, name: str, kind: type[Kind]) -> None:
        self._kinds[name] = kind

    def find(self, name: str) -> type[Kind] | None:
        """The kind of this name. Importing stops there, so that advice need not wait for other kinds' solvers."""
        for module in import_module(self._package).MODULES:
            if name in self._kinds:
                break
            import_module(f".{module}", self._package)
        return self._kinds.get(name)

    def every(self) -> dict[str, type[Kind]]:
        """All kinds: those of the `MODULES` in that order, whenever they were imported, and then any others."""
        modules = [import_module(f".{each}", self._package).__name__ for each in import_module(self._package).MODULES]
        places = {module: place for place, module in enumerate(modules)}
        return dict(sorted(self._kinds.items(), key=lambda pair: places.get(pair[1].__module__, len(places))))
