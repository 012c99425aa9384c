"""Stand-ins for the classes that a user adds to the package."""

from contextlib import contextmanager

from onebit.compression import COMPRESSIONS
from onebit.metrics.quantities import QUANTITIES
from onebit.solvers.penalties import PENALTIES


@contextmanager
def declared(*classes):
    """The registries hold only the package's classes, so these pass for some of them."""
    for each in classes:
        each.__module__ = "onebit.stand_in"
    try:
        yield
    finally:
        for each in classes:
            each.__module__ = __name__
            for registry in (COMPRESSIONS, PENALTIES, QUANTITIES):
                if type(registry._objects.get(each.name)) is each:
                    del registry._objects[each.name]
