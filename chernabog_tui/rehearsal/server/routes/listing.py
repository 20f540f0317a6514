"""The filter and order that lists of issues and of pull requests share."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from pydantic import BaseModel

from chernabog_tui.rehearsal.server.records import IssueRecord

Item = TypeVar("Item", bound=IssueRecord)


class ListQuery(BaseModel):
    state: Literal["open", "closed", "all"] = "open"
    sort: Literal["created", "updated", "comments"] = "created"
    direction: Literal["asc", "desc"] = "desc"

    def arrange(self, items: Iterable[Item]) -> list[Item]:
        shown = (item for item in items if self.state in ("all", item.state))
        return sorted(shown, key=self._rank, reverse=self.direction == "desc")

    def _rank(self, item: IssueRecord) -> tuple[int, int]:
        match self.sort:
            case "created":
                return item.created_at, item.number
            case "updated":
                return item.updated_at, item.last_change
            case "comments":
                return len(item.comments), item.number
