"""Makes the reference pages and the config's JSON Schema: `python -m onebit.config.reference`."""

import inspect
import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from onebit.common.locations import PAPER_CONFIG, ROOT
from onebit.compression import COMPRESSIONS, Compression
from onebit.config.data import KINDS, PaperData, model_of
from onebit.config.study import ExperimentConfig, Range, StudyConfig
from onebit.datasets.kind import DataKind
from onebit.datasets.own import OwnData
from onebit.metrics.quantities import meanings
from onebit.solvers.losses import LOSSES
from onebit.solvers.penalties import PENALTIES

_START = "<!-- From here on, made by python -m onebit.config.reference -->\n"
_END = "<!-- The end of what is made -->\n"
_LONGEST_DEFAULT = 40


def generated() -> dict[Path, str]:
    """Each file's whole text, as it should be."""
    readme = PAPER_CONFIG.with_name("README.md")
    outputs = ROOT / "docs" / "outputs.md"
    schema = json.dumps(StudyConfig.model_json_schema(), indent=1, ensure_ascii=False)
    quantities = [(f"`{name}`", meaning) for name, meaning in meanings().items()]
    return {
        readme: _with_part(readme, "".join(_config_sections())),
        PAPER_CONFIG.with_name("schema.json"): schema + "\n",
        outputs: _with_part(outputs, "\n" + _table(("quantity", "meaning"), quantities)),
    }


def _with_part(page: Path, part: str) -> str:
    before, _, rest = page.read_text(encoding="utf-8").partition(_START)
    _, _, after = rest.partition(_END)
    return f"{before}{_START}{part}\n{_END}{after}"


def _config_sections() -> Iterator[str]:
    yield _section("Study", StudyConfig)
    yield _section("Experiment", ExperimentConfig)
    yield _section("A range of λ", Range)
    yield _choices()
    yield _section("`paper: NAME`", PaperData)
    for kind, data in KINDS.items():
        if not issubclass(data, OwnData):
            yield _section(f"`kind: {kind}`", model_of(kind))
    yield _section("Own data", model_of("table"), OwnData)
    for kind, data in KINDS.items():
        if issubclass(data, OwnData):
            yield _section(f"`kind: {kind}`", model_of(kind), data)


def _choices() -> str:
    by_key: dict[str, Mapping[str, object]] = {
        "lambdas": PENALTIES,
        "loss": LOSSES,
        "compressions": COMPRESSIONS,
    }
    rows = [
        (f"`{key}`", f"`{name}`", _summary(each))
        for key, declared in by_key.items()
        for name, each in declared.items()
    ]
    return f"\n## Penalties, losses and compressions\n\n{_table(('key', 'name', 'meaning'), rows)}"


def _section(title: str, model: type[BaseModel], only_of: type[DataKind] | None = None) -> str:
    """`only_of` limits it to the keys that this class adds to those that it inherits."""
    names: Collection[str] = inspect.get_annotations(only_of) if only_of else model.model_fields
    rows = [
        (f"`{field.alias or name}`", _default(field), field.description)
        for name, field in model.model_fields.items()
        if field.description and name in names
    ]
    about = inspect.getdoc(only_of or model)
    return f"\n## {title}\n\n{about}\n\n{_table(('key', 'default', 'meaning'), rows)}"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default is None:
        return ""
    text = json.dumps(field.default, default=str).replace('"', "")
    return f"`{text}`" if len(text) < _LONGEST_DEFAULT else "see the schema"


def _summary(declared: object) -> str:
    if isinstance(declared, Compression):
        return f"Adds the error {meanings()[declared.error_name]}."
    return (type(declared).__doc__ or "").partition("\n")[0]


def _table(header: tuple[str, ...], rows: Collection[tuple[str, ...]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|\n")
    return "".join(lines)


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
