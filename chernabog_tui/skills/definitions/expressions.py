"""Evaluates chain expressions and skill prompts in sandboxed Jinja2, and lists what they read."""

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

VariablePath = tuple[str, ...]
"""The path of a variable. `steps.explain.text` is `("steps", "explain", "text")`."""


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
        value: JsonValue = to_jsonable_python(found, fallback=str)  # `str` raises on an undefined
    except Exception as error:  # whatever an operator or a filter raises
        raise UserError(f"`{expression}` has no value: {error}.") from None
    return value


def render(template: str, names: Mapping[str, Any]) -> str:
    try:
        return _template(template).render(names).strip()
    except Exception as error:
        raise UserError(f"The skill's `prompt` can't be filled in: {error}.") from None


def read_by_expression(expression: str) -> list[VariablePath]:
    """The variables that an expression reads. Raises `ValueError` if it doesn't parse."""
    try:
        _expression(expression)
    except (TemplateSyntaxError, RecursionError, SyntaxError) as error:
        hint = ". Leave out the braces" if "{{" in expression else ""
        raise ValueError(f"`{expression}` is not an expression: {error}{hint}") from None
    return read_by_template(f"{{{{ {expression} }}}}")


def read_by_template(template: str) -> list[VariablePath]:
    """The variables that a template reads. Raises `ValueError` if it doesn't parse."""
    try:
        _template(template)
        tree = _JINJA.parse(template)
    except TemplateSyntaxError as error:
        raise ValueError(f"on line {error.lineno}, {str(error.message).rstrip('.')}") from None
    except (RecursionError, SyntaxError):  # Jinja compiles to Python, which limits nesting
        raise ValueError("it is nested too deep") from None
    outside = meta.find_undeclared_variables(tree)
    return list(dict.fromkeys(each for each in _variable_paths(tree) if each[0] in outside))


def _variable_paths(node: nodes.Node) -> Iterator[VariablePath]:
    if path := _variable_path(node):
        yield path
        return
    for child in node.iter_child_nodes():
        is_method = isinstance(node, nodes.Call) and child is node.node
        yield from _variable_paths(
            child.node if is_method and isinstance(child, nodes.Getattr) else child
        )


def _variable_path(node: nodes.Node) -> VariablePath:
    match node:
        case nodes.Name(name=name, ctx="load"):
            return (name,)
        case (
            nodes.Getattr(node=inner, attr=str(name))
            | nodes.Getitem(node=inner, arg=nodes.Const(value=str(name)))
        ):
            return (*above, name) if (above := _variable_path(inner)) else ()
        case _:
            return ()
