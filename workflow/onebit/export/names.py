"""Which models a set of penalties gives. Planning needs this, so it imports next to nothing."""

from collections.abc import Iterable

from onebit.solvers.penalties import PENALTIES


def exported_models(penalties: Iterable[str]) -> dict[str, str]:
    """Each model's name, and the first penalty that gives it. Any penalty gives a dense one."""
    names = list(penalties)
    models = {"dense": names[0]}
    for name in names:
        models.setdefault(PENALTIES[name].compression or "dense", name)
    return models
