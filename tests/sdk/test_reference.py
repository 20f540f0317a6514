"""The SDK exports the types that it names, documents each export, and its page is up to date."""

import inspect
from typing import NoReturn, TypeVar, get_args, get_origin, get_type_hints

import pytest

from chernabog_tui import sdk
from scripts import sdk_reference as reference

EXPORTS = {name: getattr(sdk, name) for name in sdk.__all__}
PUBLIC = EXPORTS | {
    f"{kind.__name__}.{name}": member
    for kind in reference.CLASSES_WITH_METHODS
    for name, member in reference.members(kind).items()
}
FUNCTIONS = {name: each for name, each in PUBLIC.items() if inspect.isfunction(each)}


def classes_in(hint):
    if isinstance(hint, TypeVar):
        hint = hint.__bound__
    if inspect.isclass(kind := get_origin(hint) or hint):
        yield kind
    for inner in hint if isinstance(hint, list) else get_args(hint):
        yield from classes_in(inner)


def public_hints(thing):
    """The annotations of a function, or of those attributes of a class that the page shows."""
    if isinstance(thing, property):
        thing = thing.fget
    if inspect.isfunction(thing):
        return list(get_type_hints(thing).values())
    if not inspect.isclass(thing):
        return [thing]
    hints = get_type_hints(thing)
    shown = reference.entries(reference.parse(thing)[1].get("Attributes", ""))
    if reference.has_fields(thing):
        shown = thing.model_fields
    return [hints[name] for name in shown if name in hints]


def test_every_type_in_a_public_signature_is_exported():
    named = {
        kind for each in PUBLIC.values() for hint in public_hints(each) for kind in classes_in(hint)
    }
    ours = {kind for kind in named if kind.__module__.startswith("chernabog_tui")}
    assert {sdk.ShellResult, sdk.Flow, sdk.Finding, sdk.FeedbackItem} <= ours
    assert ours - set(EXPORTS.values()) == set()


def test_everything_public_has_a_docstring_of_its_own():
    for name, thing in PUBLIC.items():
        text = reference.docstring(thing)
        assert text, name
        assert not text.startswith(f"{name}("), name  # which is what a dataclass makes up


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_gives_each_argument_and_the_result(name):
    function = FUNCTIONS[name]
    signature, (_, sections) = inspect.signature(function), reference.parse(function)
    documented = [each.lstrip("*") for each in reference.entries(sections.get("Args", ""))]
    assert documented == [each for each in signature.parameters if each != "self"]
    assert ("Returns" in sections) == (signature.return_annotation not in (None, NoReturn))


def test_the_page_is_up_to_date():
    page = reference.PAGE.read_text(encoding="utf-8")
    assert page == reference.render(), "docs/sdk.md is stale. Run scripts/sdk-reference."
