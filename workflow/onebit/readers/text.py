"""The lines of a text file, which may be compressed."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from onebit.errors import InputError
from onebit.readers.formats import compression
from onebit.readers.limits import check_shape, check_unpacked_size, check_unpacking_rate

LONGEST_LINE = 50_000_000
_FIRST_LINES = 40
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Text:
    """`content`, if given, stands in for the file's own."""

    path: Path
    content: pa.Buffer | None = None

    def opened(self) -> pa.NativeFile:
        if self.content is not None:
            return pa.BufferReader(self.content)
        return pa.input_stream(self.path, compression=compression(self.path))

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.opened(), encoding="utf-8-sig", newline="") as file:
            while line := file.readline(LONGEST_LINE):
                if len(line) == LONGEST_LINE:
                    raise InputError(f"{self.path} has a line of over {LONGEST_LINE:,} characters.")
                yield line

    def first_lines(self) -> list[str]:
        """Enough to find the header and the record below it."""
        lines = []
        characters = 0
        for line in self.lines():
            lines.append(line)
            characters += len(line)
            if len(lines) == _FIRST_LINES or characters > 2 * LONGEST_LINE:
                break
        return lines

    def with_tabs_for_spaces(self) -> Text:
        # In Arrow's own memory, which its threads can free without Python.
        content = pa.BufferOutputStream()
        content.write("".join(map(tabs_for_spaces, self.lines())).encode())
        return replace(self, content=content.getvalue())

    def check_size(self, header_lines: int, features: int) -> None:
        """Stops at the first block that is past a limit, and holds no other in memory."""
        rows = -header_lines
        size = 0
        previous = b""
        codec = compression(self.path)
        with pa.OSFile(str(self.path)) as raw, pa.input_stream(raw, compression=codec) as file:
            while block := file.read(_BLOCK_BYTES):
                rows += _line_ends(block)
                if previous.endswith(b"\r") and block.startswith(b"\n"):
                    rows -= 1
                check_shape(self.path, rows, features)
                size += len(block)
                if codec:
                    check_unpacked_size(self.path, size)
                    check_unpacking_rate(self.path, raw.tell(), size)
                previous = block


def tabs_for_spaces(line: str) -> str:
    return "\t".join(line.split()) + "\n"


def _line_ends(block: bytes) -> int:
    """Each of LF, CR and CRLF is one. NumPy counts several times as fast as `bytes.count`."""
    codes = np.frombuffer(block, np.uint8)
    feeds = codes == ord("\n")
    count = np.count_nonzero(feeds)
    if b"\r" in block:
        returns = codes == ord("\r")
        count += np.count_nonzero(returns)
        count -= np.count_nonzero(returns[:-1] & feeds[1:])
    return int(count)
