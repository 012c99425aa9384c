"""The public functions are documented, their examples run, and docs/api.md follows them."""

import doctest
import inspect
import re
import runpy
from types import SimpleNamespace

import pytest

from support import ROOT

reference = SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "make_api.py")))
TOP_LEVEL = [entry for entries in reference.public_entries().values() for entry in entries]
ENTRIES = [each for entry in TOP_LEVEL for each in (entry, *entry.methods)]
CALLED = [entry for entry in ENTRIES if entry.is_called]


def for_each(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda entry: entry.name)


def names_in(fields):
    """One field may describe several names, as in `d, k : int`."""
    return [name.strip("\\* ") for field in fields for name in field.name.split(",")]


def examples_of(entry):
    return "\n".join(entry.docstring["Examples"])


def test_the_page_follows_the_docstrings():
    written = reference.PAGE.read_text(encoding="utf-8")
    assert written == reference.page(), "run python docs/make_api.py"


@for_each(CALLED)
def test_a_function_gives_its_parameters_its_result_and_an_example(entry):
    docstring = entry.docstring
    assert any(docstring["Summary"])
    assert names_in(docstring["Parameters"]) == list(entry.signature.parameters)
    assert all(field.desc for field in docstring["Parameters"] + docstring["Returns"])
    if inspect.isroutine(entry.value):
        returns_something = inspect.signature(entry.value).return_annotation is not None
        assert bool(docstring["Returns"]) == returns_something
    assert f"{entry.name.rpartition('.')[2]}(" in examples_of(entry)


@for_each([entry for entry in TOP_LEVEL if entry.name in reference.NOT_CALLED])
def test_a_result_describes_its_fields(entry):
    fields = inspect.get_annotations(entry.value)
    if not inspect.isabstract(entry.value):
        assert set(fields) <= set(names_in(entry.docstring["Attributes"]))


@for_each([entry for entry in TOP_LEVEL if entry.is_called and inspect.isclass(entry.value)])
def test_a_class_lists_every_method_that_it_adds(entry):
    added = {
        name
        for name, member in vars(entry.value).items()
        if inspect.isfunction(member) and not name.startswith("_")
    }
    listed = {
        name for owner in entry.value.__mro__ for name in reference.METHODS.get(owner.__name__, [])
    }
    assert added <= listed


@for_each([entry for entry in TOP_LEVEL if examples_of(entry) or entry.methods])
def test_the_examples_run_as_they_are_printed(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "\n".join(map(examples_of, [entry, *entry.methods]))
    examples = doctest.DocTestParser().get_doctest(text, {}, entry.name, None, 0)
    done = doctest.DocTestRunner(verbose=False).run(examples)
    assert done.failed == 0
    assert done.attempted == len(examples.examples) > 0


def test_every_name_that_the_manual_imports_is_in_the_reference():
    public = {(entry.module, entry.name) for entry in TOP_LEVEL}
    modules = {entry.module for entry in TOP_LEVEL}
    # The recipes go inside the package, and the reference's own examples are run above.
    pages = {ROOT / "README.md", *ROOT.glob("docs/*.md")}
    pages -= {ROOT / "docs" / "extending.md", reference.PAGE}
    for page in pages:
        text = page.read_text(encoding="utf-8")
        for module, names in re.findall(r"from (onebit[\w.]*) import (\w+(?:, \w+)*)", text):
            for name in names.split(", "):
                assert (module, name) in public or f"{module}.{name}" in modules, page.name
