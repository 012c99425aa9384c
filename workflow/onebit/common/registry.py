"""Finds what the package declares, so that a new subclass needs no entry in any list."""

import inspect
from collections.abc import Callable, Iterator, Mapping


def declared(base: type, attribute: str) -> dict[str, type]:
    """The package's subclasses that name themselves in this attribute, in order of definition."""
    found: dict[str, type] = {}
    subclasses: list[type] = base.__subclasses__()
    for subclass in subclasses:
        name = vars(subclass).get(attribute)
        named = {}
        is_ours = subclass.__module__.startswith("onebit.")
        if is_ours and isinstance(name, str) and not inspect.isabstract(subclass):
            named[name] = subclass
        for name, each in [*named.items(), *declared(subclass, attribute).items()]:
            if found.setdefault(name, each) is not each:
                raise TypeError(f"{each.__name__} and {found[name].__name__} are both {name!r}")
    return found


class Registry[T](Mapping[str, T]):
    """One object of each subclass of `base` that has a `name`, by that name."""

    def __init__(self, base: type) -> None:
        self._base = base
        self._objects: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self._objects:
            make: Callable[[], T] = declared(self._base, "name")[name]
            self._objects[name] = make()
        return self._objects[name]

    def __iter__(self) -> Iterator[str]:
        return iter(declared(self._base, "name"))

    def __len__(self) -> int:
        return len(declared(self._base, "name"))
