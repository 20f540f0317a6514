"""`.chernabog/config.yaml`: the team's settings for one repo."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from pathspec import GitIgnoreSpec
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from chernabog_tui.config import yamlfile
from chernabog_tui.config.machine import DEFAULT_AGENT
from chernabog_tui.config.values import Duration, InnerPath, OneOrMany, Words
from chernabog_tui.config.yamlfile import Section

FOLDER = ".chernabog"


class GateCommand(Section):
    run: str
    paths: Words = ()
    """Run only if the change touches one of these. With none, always."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"run": value} if isinstance(value, str) else value


class Limits(Section):
    local_gate_rounds: NonNegativeInt = 2
    ci_rounds: NonNegativeInt = 3
    review_rounds: NonNegativeInt = 1
    base_merges: PositiveInt = 5
    ci_timeout: Duration = 2 * 3600
    no_ci_grace: Duration = 3 * 60
    command_timeout: Duration = 30 * 60
    open_pull_requests: PositiveInt = 5


class LabelNames(Section):
    eligible: str = "auto:eligible"
    ship: str = "auto:ship"
    in_progress: str = "auto:in-progress"
    needs_clarification: str = "auto:needs-clarification"
    needs_review: str = "auto:needs-review"
    needs_human: str = "auto:needs-human"


class FlowConfig(Section):
    agent: str = DEFAULT_AGENT
    concurrency: PositiveInt | None = None


class RepoConfig(Section):
    install: Words = ()
    local_gate: Annotated[tuple[GateCommand, ...], OneOrMany] = ()
    copy_files: Annotated[tuple[InnerPath, ...], OneOrMany] = ()
    allow_tools: Words = ()
    reviewers: Words = ()
    human_only_paths: Words = (".github/**", f"{FOLDER}/**")
    limits: Limits = Limits()
    labels: LabelNames = LabelNames()
    flows: dict[str, FlowConfig] = Field(default_factory=dict)

    def flow(self, name: str) -> FlowConfig:
        return self.flows.get(name, FlowConfig())


def load_repo_config(folder: Path, shown_as: str = FOLDER) -> RepoConfig:
    """Read the config in a `.chernabog` folder, or in one that stands for it."""
    path = yamlfile.find(folder / "config.yaml")
    if not path.exists():
        return RepoConfig()
    return yamlfile.load(path, RepoConfig, f"{shown_as}/{path.name}")


def matching(patterns: Iterable[str], paths: Iterable[str]) -> list[str]:
    """The paths that a list of patterns takes in, read as the lines of a `.gitignore`."""
    spec = GitIgnoreSpec.from_lines(patterns)
    return [path for path in paths if spec.match_file(path)]
