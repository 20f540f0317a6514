"""The models of agents' answers.

The docstrings and descriptions here are part of the prompt: the agent reads them as a schema.
"""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class AnswerModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Change(AnswerModel):
    """The outcome of working on an issue."""

    status: Literal["done", "needs-clarification"]
    summary: str = Field(
        min_length=1, description="What you did or found, in one or two sentences."
    )
    title: str = Field(default="", description="The pull request's title, if it has none yet.")
    body: str = Field(default="", description="The pull request's description, in Markdown.")
    questions: tuple[str, ...] = Field(
        default=(), description="What a person must decide. Needed with needs-clarification."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.status == "needs-clarification" and not any(map(str.strip, self.questions)):
            raise ValueError("`questions` is needed when the status is needs-clarification")
        return self


class Fix(AnswerModel):
    """The outcome of working on a failure."""

    status: Literal["done", "needs-human"] = "done"
    summary: str = Field(description="The cause and what you changed, or why you can't fix it.")
    title: str = Field(
        default="", description="A new title for the pull request, only if CI rejects its title."
    )
    body: str = Field(
        default="", description="Its whole new description, only if CI rejects its description."
    )


class CommitAnswer(AnswerModel):
    """The outcome of committing what was left uncommitted."""

    status: Literal["done", "cannot-commit"] = "done"
    summary: str = Field(description="One line. With cannot-commit, it is the commit's subject.")


class Finding(AnswerModel):
    """A comment on one line of a change."""

    path: str = Field(description="From the root of the repository.")
    line: int = Field(ge=1, description="In the new version of the file.")
    body: str = Field(min_length=1, description="What is wrong, and what would be right.")


class Verdict(AnswerModel):
    """The outcome of a review."""

    verdict: Literal["approve", "request-changes"]
    summary: str = Field(min_length=1, description="Your judgement of the whole, in Markdown.")
    comments: tuple[Finding, ...] = ()

    @property
    def approves(self) -> bool:
        return self.verdict == "approve"


class Stance(AnswerModel):
    """Whether to act on a review or a comment."""

    status: Literal["address", "decline", "nothing-asked"] = Field(
        description="With nothing-asked, nothing is posted, and a person decides on the merge."
    )
    reasons: str = Field(min_length=1, description="Why. If you decline, the reviewer reads this.")


class ResolvedFile(AnswerModel):
    path: str
    how: str = Field(description="What each side wanted, and how the result keeps both.")


class Resolution(AnswerModel):
    """The outcome of resolving a merge's conflicts."""

    status: Literal["resolved", "needs-human"]
    summary: str = Field(min_length=1, description="In brief, or what contradicts what.")
    files: tuple[ResolvedFile, ...] = Field(default=(), description="Each conflicted file.")
