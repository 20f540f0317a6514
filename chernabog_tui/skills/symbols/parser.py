"""Finds the symbols in one file's text, with tree-sitter."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from chernabog_tui.skills.symbols.symbol import FILE_KIND, Symbol

MAX_PREAMBLE = 500
"""The most comments to include above one symbol. Each costs a search through the file."""


@dataclass(frozen=True)
class _Grammar:
    language: str
    query: str
    """Captures each definition under its kind, with its `@name` and any `@owner`.

    A `@module` or `@scope` is not a symbol. It only prefixes the names of the symbols inside it.
    """
    entry: str = "language"


_PYTHON = """
(class_definition name: (_) @name) @class
(function_definition name: (_) @name) @function
"""
_SCRIPT = """
(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(class_body (method_definition name: (_) @name) @method)
(variable_declarator
  name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(variable_declarator name: (identifier) @name value: (class)) @class
"""
_JAVASCRIPT = f"""{_SCRIPT}
(field_definition property: (_) @name value: (arrow_function)) @method
(expression_statement (assignment_expression
  left: (member_expression) @name right: [(arrow_function) (function_expression)])) @function
"""
_TYPESCRIPT = f"""{_SCRIPT}
(public_field_definition name: (_) @name value: (arrow_function)) @method
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @enum
(internal_module name: (_) @name) @module
"""
_GO = """
(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name) @method
(type_spec name: (_) @name) @type
"""
_RUST = """
(function_item name: (_) @name) @function
(struct_item name: (_) @name) @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @trait
(type_item name: (_) @name) @type
(macro_definition name: (_) @name) @macro
(impl_item type: (_) @name) @scope
(mod_item name: (_) @name) @module
"""
_JAVA = """
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(method_declaration name: (_) @name) @method
(constructor_declaration name: (_) @name) @method
"""
_GRAMMARS = {
    suffix: grammar
    for suffixes, grammar in {
        ".py .pyi": _Grammar("python", _PYTHON),
        ".js .jsx .mjs .cjs": _Grammar("javascript", _JAVASCRIPT),
        ".ts .mts .cts": _Grammar("typescript", _TYPESCRIPT, "language_typescript"),
        ".tsx": _Grammar("typescript", _TYPESCRIPT, "language_tsx"),
        ".go": _Grammar("go", _GO),
        ".rs": _Grammar("rust", _RUST),
        ".java": _Grammar("java", _JAVA),
    }.items()
    for suffix in suffixes.split()
}
_WRAPPERS = (
    "decorated_definition",
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "type_declaration",
)
_INDENT = re.compile(rb"[ \t]*")
_PREAMBLES = ("comment", "line_comment", "block_comment", "attribute_item", "decorator")


def has_grammar(path: str) -> bool:
    return PurePosixPath(path).suffix in _GRAMMARS


def symbols_in(path: str, text: str) -> list[Symbol]:
    """A file's symbols, in order. Definitions inside a function are left out."""
    if (grammar := _GRAMMARS.get(PurePosixPath(path).suffix)) is None:
        return []
    source, found = text.encode(), []
    enclosing: list[tuple[int, str, str]] = []
    seen: Counter[str] = Counter()
    for node, kind, name in _definitions(grammar, source):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        _, outer_kind, outer = enclosing[-1] if enclosing else (0, "", "")
        if outer_kind in ("function", "method"):
            continue
        name = f"{outer}.{name}" if outer else name
        if kind == "function" and outer and outer_kind != "module":
            kind = "method"
        enclosing.append((node.end_byte, kind, name))
        if kind not in ("module", "scope"):
            seen[name] += 1
            first, last = _extent(node)
            margin = first.start_byte - first.start_point[1]
            indented = _INDENT.fullmatch(source, margin, first.start_byte)
            symbol = Symbol(
                path=path,
                name=name if seen[name] == 1 else f"{name}#{seen[name]}",
                kind=kind,
                language=grammar.language,
                line=first.start_point[0] + 1,
                end_line=last.end_point[0] + 1,
                source=source[margin if indented else first.start_byte : last.end_byte].decode(),
            )
            found.append(symbol)
    return found


def whole_file(path: str, text: str) -> Symbol:
    file = PurePosixPath(path)
    grammar = _GRAMMARS.get(file.suffix)
    return Symbol(
        path=path,
        name=file.name,
        kind=FILE_KIND,
        language=grammar.language if grammar else file.suffix.removeprefix("."),
        line=1,
        end_line=text.rstrip("\n").count("\n") + 1,
        source=text.rstrip("\n"),
    )


@cache
def _compiled(grammar: _Grammar) -> tuple[Language, Query]:
    language = Language(getattr(import_module(f"tree_sitter_{grammar.language}"), grammar.entry)())
    return language, Query(language, grammar.query)


def _definitions(grammar: _Grammar, source: bytes) -> list[tuple[Node, str, str]]:
    language, query = _compiled(grammar)
    found = []
    for _, captures in QueryCursor(query).matches(Parser(language).parse(source).root_node):
        parts = [*captures.pop("owner", ()), *captures.pop("name")]
        [(kind, [node])] = captures.items()
        name = ".".join(_bare(source[part.start_byte : part.end_byte].decode()) for part in parts)
        found.append((node, kind, name))
    return sorted(found, key=lambda each: each[0].start_byte)


def _bare(name: str) -> str:
    """`*Stack[T]`, `&'a Stack<T>` and `lists::Stack` are all `Stack`."""
    return re.split(r"[\s:*&]", re.sub(r"(?<=\w)[<\[].*", "", name, flags=re.DOTALL))[-1]


def _extent(node: Node) -> tuple[Node, Node]:
    """A definition's first and last node, with its `export`, decorators and leading comment."""
    while (parent := node.parent) and parent.type in _WRAPPERS:
        if sum(child.type == node.type for child in parent.children) > 1:
            break
        node = parent
    first = node
    for _ in range(MAX_PREAMBLE):
        if (before := first.prev_sibling) is None or before.type not in _PREAMBLES:
            break
        trails = (code := before.prev_sibling) and _last_row(code) == before.start_point[0]
        if trails or _last_row(before) < first.start_point[0] - 1:
            break
        first = before
    return first, node


def _last_row(node: Node) -> int:
    """The last row of a node. Rust's doc comments include their newline, which doesn't count."""
    row, column = node.end_point
    return row - (column == 0)
