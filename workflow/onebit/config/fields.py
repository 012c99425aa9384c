"""The kinds of value that a config holds, read as YAML and `--config` really deliver them."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        allowed = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in allowed:
                raise ValueError(f"unknown key {key!r}; the keys here are {', '.join(allowed)}")
        return given


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"must be a number, not {str(value).lower()}")
    # YAML reads 1e3 as text.
    if isinstance(value, str) and not value.isdigit():
        with suppress(ValueError):
            return float(value)
    return value


def _computable(lam: float) -> float:
    if not 1e-30 <= lam <= 1e30:
        raise ValueError(f"{lam:g} is out of range: λ must be from 1e-30 to 1e30")
    return lam


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("YAML reads yes, no, on and off as true or false: put the text in quotes")
    return str(value) if isinstance(value, int | float) else value


def _name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w([\w .+-]{0,98}[\w+-])?", name):
        raise ValueError(
            f"{name!r} becomes a file name, so it must be at most 100 letters, digits, spaces "
            "and _ . + -, start with a letter or digit, and not end in a dot or a space"
        )
    return name


def located(path: Path, info: ValidationInfo) -> Path:
    """The context gives the folder in which each top-level key's relative paths start."""
    folders = info.context or {}
    start = folders.get(info.field_name) or folders.get("experiments", Path())
    return (start / path.expanduser()).absolute()


def is_file(path: Path) -> Path:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path


def _exists(path: Path) -> Path:
    if not path.exists():
        raise ValueError(f"there is no file or folder {path}")
    return path


def _is_folder(path: Path) -> Path:
    if not path.is_dir():
        raise ValueError(f"there is no folder {path}")
    return path


Number = Annotated[float, BeforeValidator(_number)]
Integer = Annotated[int, BeforeValidator(_number)]
Positive = Annotated[float, Field(gt=0), BeforeValidator(_number)]
Lambda = Annotated[Positive, AfterValidator(_computable)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_number)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_number)]
Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[Text, AfterValidator(_name)]
Existing = Annotated[Path, AfterValidator(located), AfterValidator(_exists)]
Folder = Annotated[Path, AfterValidator(located), AfterValidator(_is_folder)]
