"""Which models a set of penalties gives. Planning needs this, so it imports next to nothing."""

from collections.abc import Iterable

from onebit.compression import usual_compressions


def exported_models(penalties: Iterable[str]) -> dict[str, str]:
    """Each model's name, and the first penalty that gives it. Any penalty gives a dense one."""
    names = list(penalties)
    models = {"dense": names[0]}
    for name in names:
        for compression in usual_compressions(name):
            models.setdefault(compression.kind, name)
    return models
