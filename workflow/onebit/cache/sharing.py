"""What a run does so that `onebit clean`, here or in another folder, spares its results."""

import atexit
import sys
from contextlib import ExitStack, suppress

from onebit.cache import locks, register
from onebit.common.locations import CACHE, RESULTS
from onebit.errors import OnebitError


def enter_register() -> None:
    """If that fails, a run that has jobs will say so."""
    with suppress(OSError, OnebitError):
        register.enter(RESULTS)


def use_cache_until_exit() -> None:
    stack = ExitStack()
    atexit.register(stack.close)
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locks.held(CACHE, "run"))
        register.enter(RESULTS)
    except (OSError, OnebitError) as error:
        # A cache that is only read is still of use.
        print(
            f"This run could not be recorded in {CACHE}, so onebit clean in another folder may "
            f"remove what it uses: {error}",
            file=sys.stderr,
        )
    locks.check_free(CACHE, "clean")
