"""HTML pages from the templates in workflow/report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import DictLoader, Environment, StrictUndefined


def render(name: str, files: Mapping[str, str], **values: Any) -> str:
    """Fill the template `name`, one of `files`. Values are escaped, so users' text stays text."""
    sources = {each: Path(path).read_text(encoding="utf-8") for each, path in files.items()}
    environment = Environment(
        loader=DictLoader(sources), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(name).render(values)
