"""A chain's expressions and a skill's prompt: sandboxed Jinja2, and the names that each reads."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from jinja2 import Template, TemplateSyntaxError, meta, nodes
from jinja2.environment import TemplateExpression
from pydantic import JsonValue
from pydantic_core import to_json, to_jsonable_python

from chernabog_tui.config.jinja import TemplateEnvironment
from chernabog_tui.errors import UserError
from chernabog_tui.text import fenced

Reading = tuple[str, ...]
"""`steps.explain.text` is `("steps", "explain", "text")`."""


def as_text(value: JsonValue) -> str:
    return value if isinstance(value, str) else to_json(value, indent=2).decode()


_JINJA = TemplateEnvironment(fenced=lambda value, language="": fenced(as_text(value), language))


@lru_cache(maxsize=256)
def _expression(source: str) -> TemplateExpression:
    return _JINJA.compile_expression(source, undefined_to_none=False)


@lru_cache(maxsize=256)
def _template(source: str) -> Template:
    return _JINJA.from_string(source)


def evaluate(expression: str, names: Mapping[str, Any]) -> JsonValue:
    try:
        found = _expression(expression)(names)
        value: JsonValue = to_jsonable_python(found, fallback=str)  # which an undefined refuses
    except Exception as error:  # whatever an operator or a filter raises
        raise UserError(f"`{expression}` has no value: {error}.") from None
    return value


def render(template: str, names: Mapping[str, Any]) -> str:
    try:
        return _template(template).render(names).strip()
    except Exception as error:
        raise UserError(f"Its `prompt` can't be filled in: {error}.") from None


def read_by_expression(expression: str) -> list[Reading]:
    """Raises `ValueError` if it isn't one."""
    try:
        _expression(expression)
    except (TemplateSyntaxError, RecursionError, SyntaxError) as error:
        hint = ". Leave out the braces" * ("{{" in expression)
        raise ValueError(f"`{expression}` is not an expression: {error}{hint}") from None
    return read_by_template(f"{{{{ {expression} }}}}")


def read_by_template(template: str) -> list[Reading]:
    """Raises `ValueError` if it doesn't parse."""
    try:
        _template(template)
        tree = _JINJA.parse(template)
    except TemplateSyntaxError as error:
        raise ValueError(f"in its line {error.lineno}, {str(error.message).rstrip('.')}") from None
    except (RecursionError, SyntaxError):  # the limits of the Python that it is compiled to
        raise ValueError("it is nested too deep") from None
    outside = meta.find_undeclared_variables(tree)
    return list(dict.fromkeys(each for each in _readings(tree) if each[0] in outside))


def _readings(node: nodes.Node) -> Iterator[Reading]:
    if reading := _reading(node):
        yield reading
        return
    for child in node.iter_child_nodes():
        is_method = isinstance(node, nodes.Call) and child is node.node
        yield from _readings(
            child.node if is_method and isinstance(child, nodes.Getattr) else child
        )


def _reading(node: nodes.Node) -> Reading:
    match node:
        case nodes.Name(name=name, ctx="load"):
            return (name,)
        case (
            nodes.Getattr(node=inner, attr=str(name))
            | nodes.Getitem(node=inner, arg=nodes.Const(value=str(name)))
        ):
            return (*above, name) if (above := _reading(inner)) else ()
        case _:
            return ()
