"""Hold GraphQL queries to the schema that GitHub publishes.

graphql.schema is cut from @octokit/graphql-schema 16.0.0 by graphql_prune.py. See graphql.LICENSE.
"""

from functools import cache
from pathlib import Path

from graphql import build_schema, parse, validate

DOCUMENT = Path(__file__).with_name("graphql.schema")


@cache
def published():
    # The types that were cut short no longer have all the fields of their interfaces.
    return build_schema(DOCUMENT.read_text("utf-8"), assume_valid=True)


def check_query(text):
    """Fail unless GitHub would accept this query or mutation."""
    errors = validate(published(), parse(text))
    assert not errors, "\n".join(error.message for error in errors)
