"""Executes a request to `POST /graphql`."""

from functools import cache
from importlib.resources import files

from graphql import GraphQLError, GraphQLSchema, build_schema, graphql_sync
from pydantic import BaseModel, Field, ValidationError

from chernabog_tui.rehearsal.server.graphql_api.nodes import FieldError
from chernabog_tui.rehearsal.server.graphql_api.root import Root
from chernabog_tui.rehearsal.server.refusal import Refusal
from chernabog_tui.rehearsal.server.shapes.values import Json


class GraphqlRequest(BaseModel):
    query: str
    variables: Json | None = None
    operation_name: str | None = Field(default=None, alias="operationName")


@cache
def schema() -> GraphQLSchema:
    return build_schema(files(__package__).joinpath("schema.graphql").read_text("utf-8"))


def execute(root: Root, body: bytes) -> Json:
    try:
        document = GraphqlRequest.model_validate_json(body)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise Refusal(400, "Problems parsing JSON") from None
        return {
            "errors": [{"message": "A query attribute must be specified and must be a string."}]
        }
    result = graphql_sync(
        schema(),
        document.query,
        root.fields(),
        variable_values=document.variables,
        operation_name=document.operation_name,
    )
    answer: Json = {} if result.data is None else {"data": result.data}
    if result.errors:
        answer["errors"] = [_error(each) for each in result.errors]
    return answer


def _error(error: GraphQLError) -> Json:
    """Format an error. One in the query itself has no `type`."""
    cause = error.original_error
    if isinstance(cause, FieldError):
        return {"type": cause.kind, **error.formatted}
    if cause and not isinstance(cause, GraphQLError) and error.path:
        raise cause
    return dict(error.formatted)
