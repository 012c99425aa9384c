"""From Snakemake's `config` to a validated study, or to a message that names the wrong key."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from onebit.common.locations import PAPER_CONFIG
from onebit.config.problems import explained
from onebit.config.study import StudyConfig
from onebit.errors import InputError

_NAMING_KEYS = ("classes", "label", "ignore", "categorical", "keep", "class_weight")
_PATH_KEYS = ("mnist_folder", "style")
MAX_VALUES = 1_000_000


class _Loader(yaml.SafeLoader):
    """YAML would let the second of two equal keys silently replace the first."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = []
        for key, value in node.value:
            if key.value in _NAMING_KEYS:
                self._check_names(value)
            if key.value in seen:
                where = f"{key.start_mark.name}, line {key.start_mark.line + 1}"
                raise InputError(f"{where}: the key {key.value!r} is given twice.")
            seen.append(key.value)
        return node

    def _check_names(self, node: yaml.Node) -> None:
        """YAML reads 010 as 8, and 1.10 as 1.1."""
        names = [node]
        if isinstance(node, yaml.MappingNode):
            names = [key for key, _ in node.value]
        elif isinstance(node, yaml.SequenceNode):
            names = node.value
        for name in names:
            if not name.tag.endswith((":int", ":float")):
                continue
            read = str(yaml.safe_load(name.value))
            if read != name.value:
                where = f"{name.start_mark.name}, line {name.start_mark.line + 1}"
                raise InputError(f"{where}: YAML reads {name.value} as {read}. Put it in quotes.")


def _read(path: str | Path) -> dict[str, Any]:
    with Path(path).open("rb") as file:
        return json.load(file) if Path(path).suffix == ".json" else yaml.load(file, _Loader) or {}


def _check_size(config: Mapping[str, Any]) -> None:
    """A few lines of nested YAML aliases can stand for billions of values."""
    waiting = list(config.values())
    count = 0
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting.extend(value.values() if isinstance(value, dict) else value)
            count += len(value)
            if count > MAX_VALUES:
                raise InputError(
                    f"The config holds too many values once its YAML aliases are expanded; "
                    f"the limit is {MAX_VALUES:,}."
                )


def defining_files(files: Sequence[str | Path]) -> list[str]:
    """The config files that give a study its experiments and its name, from the working folder."""
    with_experiments = [file for file in files if "experiments" in _read(file)]
    paths = dict.fromkeys(Path(file).resolve() for file in [*with_experiments[-1:], *files[-1:]])
    return [os.path.relpath(path) for path in paths if path != PAPER_CONFIG]


def load_study(config: Mapping[str, Any], files: Sequence[str | Path] = ()) -> StudyConfig:
    """`config` is the merge of `files` and the command line. No experiments means the paper's."""
    _check_size(config)
    settings = dict(config)
    if "experiments" not in config:
        settings = _read(PAPER_CONFIG) | settings
    if files:
        stem = Path(files[-1]).stem
        if stem.casefold() == "paper" and "experiments" in config and "study" not in config:
            raise InputError(
                f"{Path(files[-1]).name} would write to results/paper, which is kept for the "
                "paper's own results. Give it a folder of its own, with the key study: NAME."
            )
        settings.setdefault("study", stem)
    # A key's relative paths start beside the file that gave its value.
    folders = {"experiments": Path() if "experiments" in config else PAPER_CONFIG.parent}
    folders |= dict.fromkeys(_PATH_KEYS, Path())
    for file in files:
        given = _read(file)
        if "experiments" in given:
            folders["experiments"] = Path(file).parent
        own = (name for name in _PATH_KEYS if given.get(name, False) == config.get(name))
        folders |= dict.fromkeys(own, Path(file).parent)
    with explained("The config"):
        return StudyConfig.model_validate(settings, context=folders)
