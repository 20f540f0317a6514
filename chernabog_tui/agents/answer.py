"""Where an agent's answer is checked and kept."""

from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)

TOOL = "return"
MAX_FAULTS = 10


class Answer(Generic[M]):
    """The latest of the agent's tries: a `value`, or else a `complaint`."""

    def __init__(self, model: type[M]) -> None:
        self._model = model
        self.value: M | None = None
        self.complaint = "No answer was given."

    @property
    def schema(self) -> dict[str, Any]:
        # A recursive model's schema is a bare $ref, and MCP wants the type at the top.
        return {"type": "object", **self._model.model_json_schema()}

    def submit(self, json: str) -> bool:
        try:
            self.value = self._model.model_validate_json(json)
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc'])) or 'answer'}: "
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()[:MAX_FAULTS]
            )
            self.value = None
            self.complaint = f"The answer is not valid. {'; '.join(faults).rstrip('.')}."
        return self.value is not None
