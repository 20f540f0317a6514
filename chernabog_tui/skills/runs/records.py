"""What a chain's step stores in the journal besides its outputs."""

from pydantic import computed_field

from chernabog_tui.store.database import Record
from chernabog_tui.text import one_line


class CriterionResult(Record):
    criterion: str
    passed: bool
    evidence: str

    def as_markdown(self) -> str:
        return f"- {'✓' if self.passed else '✗'} **{self.criterion}**: {one_line(self.evidence)}"


class JudgeVerdict(Record):
    skill: str
    criteria: tuple[CriterionResult, ...]

    @property
    def failures(self) -> list[CriterionResult]:
        return [each for each in self.criteria if not each.passed]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def summary(self) -> str:
        score = f"{len(self.criteria) - len(self.failures)} of {len(self.criteria)} criteria pass"
        return score if self.passed else f"{score}. Failed: {self.failures[0].criterion}"

    def as_markdown(self) -> str:
        return "\n".join(each.as_markdown() for each in self.criteria)


class Assignment(Record):
    skill: str
    version: str
    files: dict[str, str]
    """The file name of each output."""
