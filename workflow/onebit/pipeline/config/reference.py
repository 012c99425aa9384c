"""Makes the config reference and its JSON Schema: `python -m onebit.pipeline.config.reference`."""

import json
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from onebit.pipeline.config import data
from onebit.pipeline.config.study import Experiment, Range, Study
from onebit.pipeline.locations import PAPER_CONFIG

_MARK = "<!-- From here on, made by python -m onebit.pipeline.config.reference -->\n"
_SECTIONS: dict[str, type[BaseModel]] = {
    "Study": Study,
    "Experiment": Experiment,
    "A range of λ": Range,
    "`kind: gmm`": data.MixtureConfig,
    "`kind: mnist`": data.MnistConfig,
    "`paper: NAME`": data.PaperData,
    "Own data": data.OwnConfig,
    "`kind: table`": data.TableConfig,
    "`kind: npz`": data.NpzConfig,
    "`kind: idx`": data.IdxConfig,
}


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    text = json.dumps(field.default).replace('"', "")
    return "" if field.default is None else f"`{text}`" if len(text) < 40 else "see the schema"


def _section(title: str, model: type[BaseModel]) -> str:
    rows = [
        f"| `{field.alias or name}` | {_default(field)} | {field.description} |\n"
        for name, field in model.model_fields.items()
        if field.description and name in model.__annotations__
    ]
    header = "| key | default | meaning |\n|---|---|---|\n"
    return f"\n## {title}\n\n{model.__doc__}\n\n{header}{''.join(rows)}"


def generated() -> dict[Path, str]:
    readme, schema = (PAPER_CONFIG.with_name(name) for name in ("README.md", "schema.json"))
    introduction = readme.read_text(encoding="utf-8").partition(_MARK)[0]
    sections = "".join(_section(title, model) for title, model in _SECTIONS.items())
    return {
        readme: introduction + _MARK + sections,
        schema: json.dumps(Study.model_json_schema(), indent=1, ensure_ascii=False) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
