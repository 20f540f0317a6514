"""GitHub's GraphQL errors, which are returned with status 200."""


class FieldError(Exception):
    """An error that makes one field null. `kind` is served as the error's `type`."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind


def unknown_node(node_id: str) -> FieldError:
    message = f"Could not resolve to a node with the global id of '{node_id}'"
    return FieldError("NOT_FOUND", message)
