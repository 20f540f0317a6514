"""Where recipes lie that are not in `.chernabog/flows/`: Cairn's folders, and the machine's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from chernabog_tui.config.home import Home
from chernabog_tui.config.repo import CAIRN
from chernabog_tui.packages.package import name_of

GRAPH_SUFFIXES = (".yaml", ".yml")
FLOW_SUFFIXES = (".py", *GRAPH_SUFFIXES)


def is_flow(path: str) -> bool:
    """`path` is as under `.chernabog/`."""
    file = PurePosixPath(path)
    return len(file.parts) == 2 and file.suffix in FLOW_SUFFIXES and file.name[0] not in "._"


@dataclass(frozen=True)
class Place:
    folder: Path
    """Its `agents/`, `prompts/` and `stages/` are in here."""
    recipes: str
    suffixes: tuple[str, ...]

    def flows(self) -> dict[str, Path]:
        files = sorted(self.folder.glob(f"{self.recipes}/[!._]*"))
        return {name_of(path): path for path in files if path.suffix in self.suffixes}


def cairn_in(root: Path) -> Place:
    return Place(root / CAIRN, "recipes", GRAPH_SUFFIXES)


def of_machine(home: Home, environ: Mapping[str, str]) -> list[Place]:
    """Their recipes serve every repo that has none of the same name."""
    ours = Place(home.config_dir, "flows", FLOW_SUFFIXES)
    return [ours, cairn_in(Path(environ["HOME"]))] if "HOME" in environ else [ours]


def last_edits(places: list[Place]) -> list[tuple[Path, int]]:
    """Changes whenever a file that loading reads does."""
    return [
        (path, path.stat().st_mtime_ns)
        for place in places
        for path in (*place.flows().values(), *sorted(place.folder.glob("agents/*.md")))
        if path.exists()
    ]
