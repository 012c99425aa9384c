"""Small results that are kept on disk from one run to the next, where that is possible."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from onebit.common.atomic import atomic
from onebit.errors import OnebitError


def remembered[T](memo: Path, stamp: str, compute: Callable[[], T]) -> T:
    """The value in the file `memo` if it has this stamp, and otherwise a new one."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(memo.read_bytes())[stamp]
    value = compute()
    with suppress(OnebitError, OSError), atomic(memo) as scratch:
        scratch.write_text(json.dumps({stamp: value}))
    return value
