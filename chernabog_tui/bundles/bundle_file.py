"""Parses a bundle's file, whose front matter ties shell commands to hooks and schedules."""

from collections.abc import Collection, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field, JsonValue

from chernabog_tui.config import yamlfile
from chernabog_tui.config.files import read_text
from chernabog_tui.config.values import Duration, OneOrMany, Words
from chernabog_tui.config.yamlfile import Section
from chernabog_tui.engine.scheduling.cron import check_cron
from chernabog_tui.errors import UserError, suggest

Event = Literal["SessionStart", "Stop"]
EVENTS: tuple[Event, ...] = get_args(Event)


def _check_action(action: str) -> str:
    if not action.strip() or "\0" in action:
        raise ValueError("must be a shell command")
    return action.strip()


Action = Annotated[str, AfterValidator(_check_action)]


class Hook(Section):
    hook: Event
    action: Action
    timeout: Duration = 20


class Cron(Section):
    schedule: Annotated[str, AfterValidator(check_cron)]
    action: Action


class Bundle(Section):
    name: str = ""
    title: str = ""
    engages: Annotated[tuple[Hook, ...], OneOrMany] = ()
    cron: Annotated[tuple[Cron, ...], OneOrMany] = ()
    requires: Words = ()
    side_effects: Words = Field(default=(), alias="disengage_side_effects")
    leverage: JsonValue = None
    """What the bundle is good for. Only people read this, so it may have any shape."""

    @property
    def schedules(self) -> dict[str, Cron]:
        return {f"cron-{number}": each for number, each in enumerate(self.cron, 1)}

    def hooks(self, event: str) -> list[Hook]:
        return [each for each in self.engages if each.hook == event]


def check_bundle(path: Path, name: str, shown_as: str) -> tuple[Bundle, list[str]]:
    """Return the bundle and its warnings, or raise an error with a line for each fault."""
    head, _ = yamlfile.front_matter(read_text(path, shown_as), shown_as)
    if not head.data:
        raise UserError(
            f"{shown_as}:1: a bundle begins with front matter. Put `engages` or `cron` between "
            "two `---` lines."
        )
    bundle, warnings = head.validate_as(Bundle), []
    if bundle.name not in ("", path.stem):
        warnings.append(
            f"{shown_as}:{head.line(['name'])}: a bundle is named after its file, so this is "
            f"`{path.stem}` and not `{bundle.name}`."
        )
    if not (bundle.engages or bundle.cron):
        warnings.append(f"{shown_as}:1: a bundle with no `engages` or `cron` never fires.")
    return bundle.model_copy(update={"name": name}), warnings


def read_bundle(path: Path, name: str) -> Bundle:
    return check_bundle(path, name, str(path))[0]


def why_unmet(bundle: Bundle, engaged: Collection[str], known: Collection[str]) -> str:
    """Why the bundle's `requires` stops it from firing. Empty if nothing does."""
    for name in bundle.requires:
        if name not in known:
            hint = suggest(name, set(known) - {bundle.name})
            return f"`{bundle.name}` requires `{name}`, and there is no such bundle. {hint}"
        if name not in engaged:
            return (
                f"`{bundle.name}` requires `{name}`, which is not engaged. "
                f"Run `chernabog engage {name}` first."
            )
    return ""


def require_known(bundle: Bundle, path: Path, shown_as: str, known: Collection[str]) -> None:
    """Raise an error with the line number if the bundle requires one that isn't `known`."""
    if why := why_unmet(bundle, engaged=known, known=known):
        head, _ = yamlfile.front_matter(read_text(path, shown_as), shown_as)
        raise UserError(f"{shown_as}:{head.line(['requires'])}: {why}")


def in_firing_order(bundles: Mapping[str, Bundle]) -> list[Bundle]:
    """Sort bundles so that each comes after those it requires, and otherwise by name."""
    sorter = TopologicalSorter({name: each.requires for name, each in bundles.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " → ".join(reversed(error.args[1]))
        raise UserError(f"These bundles require each other: {cycle}. Break the cycle.") from None
    order: list[str] = []
    while ready := sorted(sorter.get_ready()):
        order += ready
        sorter.done(*ready)
    return [bundles[name] for name in order if name in bundles]
