"""Cut GitHub's GraphQL schema down to the types that rehearsal serves.

    npm pack @octokit/graphql-schema@16.0.0 && tar xf octokit-graphql-schema-16.0.0.tgz
    python -m tests.support.graphql_prune package/schema.graphql

Those types stay whole, as do enums, inputs and unions. `Mutation` keeps the served fields. Any
other type that they mention keeps only a few plain fields. It writes graphql.schema, which is
under the licence in graphql.LICENSE.
"""

import sys
from pathlib import Path

from graphql import (
    build_schema,
    get_named_type,
    is_enum_type,
    is_input_object_type,
    is_interface_type,
    is_leaf_type,
    is_scalar_type,
    is_specified_scalar_type,
    is_union_type,
    print_ast,
)

from chernabog_tui.rehearsal.server.graphql_api.endpoint import schema as served
from tests.support.graphql import DOCUMENT

PLAIN_FIELDS = ("id", "login", "totalCount")


def fields_of(kind):
    if kind.name == "Mutation":
        return {name: kind.fields[name] for name in served().mutation_type.fields}
    if kind.name in served().type_map or is_input_object_type(kind):
        return kind.fields
    leaves = {n: f for n, f in kind.fields.items() if is_leaf_type(get_named_type(f.type))}
    names = [name for name in PLAIN_FIELDS if name in leaves] or list(leaves or kind.fields)[:1]
    return {name: kind.fields[name] for name in names}


def declare(name, value, mentioned):
    """A field or an argument, with its own arguments. Its types are added to `mentioned`."""
    mentioned.append(get_named_type(value.type))
    arguments = [declare(*each, mentioned) for each in getattr(value, "args", {}).items()]
    text = f"{name}({', '.join(arguments)})" if arguments else name
    default = getattr(value.ast_node, "default_value", None)
    return f"{text}: {value.type}" + (f" = {print_ast(default)}" if default else "")


def define(kind, mentioned):
    if is_scalar_type(kind):
        return f"scalar {kind}"
    if is_enum_type(kind):
        return f"enum {kind} {{ {' '.join(kind.values)} }}"
    if is_union_type(kind):
        mentioned += kind.types
        return f"union {kind} = {' | '.join(map(str, kind.types))}"
    fields = " ".join(declare(*each, mentioned) for each in fields_of(kind).items())
    if is_input_object_type(kind):
        return f"input {kind} {{ {fields} }}"
    mentioned += kind.interfaces
    parents = f" implements {' & '.join(map(str, kind.interfaces))}" if kind.interfaces else ""
    return f"{'interface' if is_interface_type(kind) else 'type'} {kind}{parents} {{ {fields} }}"


def prune(source):
    definitions, mentioned = {}, [source.query_type, source.mutation_type]
    while mentioned:
        kind = mentioned.pop()
        if kind.name not in definitions and not is_specified_scalar_type(kind):
            definitions[kind.name] = define(kind, mentioned)
    return "".join(f"{text}\n" for _, text in sorted(definitions.items()))


if __name__ == "__main__":
    DOCUMENT.write_text(
        prune(build_schema(Path(sys.argv[1]).read_text("utf-8"), assume_valid=True))
    )
