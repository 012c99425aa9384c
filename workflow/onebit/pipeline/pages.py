"""HTML pages from the templates in workflow/report. Each is one file that works offline."""

import base64
import mimetypes
import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import DictLoader, Environment, StrictUndefined

from onebit.common.atomic import atomic

_MOST_EMBEDDED = 5_000_000  # bytes; a larger file is linked


def write_page(page: str, template: str, templates: Sequence[Path], **values: Any) -> None:
    """Values are escaped, so users' text stays text."""

    def embedded(path: Path) -> str:
        if path.stat().st_size > _MOST_EMBEDDED:
            return quote(os.path.relpath(path, Path(page).parent))
        content = base64.b64encode(path.read_bytes()).decode()
        return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"

    sources = {path.name: path.read_text(encoding="utf-8") for path in templates}
    environment = Environment(
        loader=DictLoader(sources), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"embedded": embedded, "count_of": "{:,.0f}".format, "percent": _percent}
    values["words"] = tomllib.loads(sources["captions.toml"])
    with atomic(page) as scratch:
        scratch.write_text(environment.get_template(template).render(values), encoding="utf-8")


def _percent(share: float | str) -> str:
    if share == "":
        return ""
    share = float(share)
    return f"{share:.1%}" if share == 0 or share >= 5e-4 else f"{share:.1e}"
