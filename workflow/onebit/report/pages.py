"""HTML pages from the templates in workflow/report. Each is one file that works offline."""

import base64
import mimetypes
import os
import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import DictLoader, Environment, StrictUndefined
from markupsafe import Markup, escape

from onebit.common.atomic import atomic
from onebit.common.locations import TEMPLATES

_MOST_EMBEDDED = 5_000_000  # bytes; a larger file is linked
_LONGEST_WORD = 24  # characters; a table may break a longer one
_TAG_OR_NUMBER = re.compile(r"<[^>]*>|(?P<number>\b\d{1,9}(?:\.\d{1,17})?e[-+]?\d{1,3}\b)")


def write_page(page: Path, template: str, **values: Any) -> None:
    """Values are escaped, so users' text stays text."""

    def embedded(path: Path) -> str:
        if path.stat().st_size > _MOST_EMBEDDED:
            return quote(os.path.relpath(path, page.parent))
        content = base64.b64encode(path.read_bytes()).decode()
        return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"

    sources = {path.name: path.read_text(encoding="utf-8") for path in TEMPLATES}
    environment = Environment(
        loader=DictLoader(sources), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"embedded": embedded, "count_of": "{:,.0f}".format, "percent": _percent}
    environment.filters |= {"name": _name, "rounded": _rounded, "whole_numbers": _whole_numbers}
    values["words"] = tomllib.loads(sources["captions.toml"])
    with atomic(page) as scratch:
        scratch.write_text(environment.get_template(template).render(values), encoding="utf-8")


def _percent(share: float | str) -> str:
    if share == "":
        return ""
    share = float(share)
    return f"{share:.1%}" if share == 0 or share >= 5e-4 else f"{share:.1e}"


def _rounded(number: str) -> str:
    """To three digits, with no exponent below a million."""
    value = float(f"{float(number):.3g}")
    return f"{value:,.0f}" if 1e3 <= value < 1e6 else f"{value:g}"


def _name(text: str) -> Markup:
    """A user's name in a table, where words stay whole unless they would not fit a page."""
    if any(len(word) > _LONGEST_WORD for word in text.split()):
        parts = Markup("_<wbr>").join(text.split("_"))
        return Markup('<span class="long">{}</span>').format(parts)
    return escape(text)


def _whole_numbers(html: Markup) -> Markup:
    """Browsers would break a line at the minus of 1e-07, as they do at a hyphen."""

    def marked(match: re.Match[str]) -> str:
        if match["number"]:
            return f'<span class="number">{match["number"]}</span>'
        return match[0]

    return Markup(_TAG_OR_NUMBER.sub(marked, escape(html)))
