"""What the right pane says of a recipe, of a job that ended, and where there is nothing to show."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from chernabog_tui.config.files import read_text
from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.packages.recipe_status import RecipeRow
from chernabog_tui.packages.repo_recipes import ChangeReport
from chernabog_tui.store.views.drawings import Drawing
from chernabog_tui.ui.diff.code import Code, Layout
from chernabog_tui.ui.diff.patch import Hunk, Line, Sign, lines_of
from chernabog_tui.ui.editor.sketch import drawing_of_file
from chernabog_tui.ui.graph.block import Picture
from chernabog_tui.ui.keymap import Keymap
from chernabog_tui.ui.pager.blocks import GAP, Block, Callout, Heading, Term, Words, remark
from chernabog_tui.ui.recipes.actions import RecipesSituation
from chernabog_tui.ui.themes import Spans, Tone

_TERMS = 9


def about(row: RecipeRow, keymap: Keymap) -> list[Block]:
    def fact(term: str, said: str, tone: Tone = Tone.PLAIN, hint: str = "") -> Term:
        meaning: Spans = ((said, tone), *(keymap.hint(f"  {hint}") if hint else ()))
        return Term((term, Tone.MUTED), meaning, _TERMS)

    origin = f"{row.package} {row.version}"
    blocks: list[Block] = [remark(row.description, Tone.PLAIN), GAP] if row.description else []
    match row.state:
        case RecipeState.AVAILABLE:
            blocks.append(fact("From", origin))
        case RecipeState.COPIED:
            blocks.append(fact("From", f"✓ copied from {origin}"))
        case RecipeState.IMPORTED:
            blocks.append(fact("From", f"→ imported from {origin}"))
        case RecipeState.OWN:
            blocks.append(fact("From", "• written here"))
    if row.state is not RecipeState.AVAILABLE:
        state = ("● engaged", Tone.GOOD) if row.engaged else ("○ not engaged", Tone.PLAIN)
        blocks.append(fact("Switch", *state, "{engage} on or off"))
    if row.conflicts:
        blocks.append(fact("Conflict", ", ".join(row.conflicts), Tone.BAD, "{resolve} merge"))
    if row.edited:
        blocks.append(fact("Edits", "edited here", Tone.WARNING, "{recipe-diff} diff"))
    if row.update:
        blocks.append(fact("Update", f"↑{row.update}", Tone.ACTIVE, "{update} update"))
    if row.docs:
        blocks.append(fact("Docs", row.docs, Tone.NAME))
    files = "\n".join(row.files) or str(row.source)
    blocks += [fact("Files", files), GAP]
    if drawing := graph_of(row):
        blocks += [Picture(drawing), GAP]
    return [*blocks, Heading(row.source.name), source_of(row.source)]


def graph_of(row: RecipeRow) -> Drawing | None:
    """None for any other kind of recipe, and for a graph that can't be read."""
    with suppress(UserError):
        if row.source.suffix in (".yaml", ".yml") and (found := drawing_of_file(row.source)).nodes:
            return found
    return None


def source_of(path: Path) -> Block:
    try:
        return source(path.name, read_text(path))
    except UserError as error:
        return remark(f"✗ {error}", Tone.BAD)


def source(name: str, text: str) -> Block:
    lines = (Line(Sign.SAME, line, None, n) for n, line in enumerate(lines_of(text), 1))
    return Code(name, Hunk("", tuple(lines)), digits=3, layout=Layout.NEW)


def no_edits(row: RecipeRow) -> str:
    if row.of_machine and row.state is RecipeState.IMPORTED:
        return "It runs as it was shipped. Press {copy-recipe} for a copy to edit."
    return {
        RecipeState.COPIED: "It is as its package shipped it. Press {edit-recipe} to edit it.",
        RecipeState.IMPORTED: "It runs as its package ships it. To override one of its prompts, "
        "put a "
        f"file of that name in {FOLDER}/prompts/. Or press {{eject}} to make it a copy.",
        RecipeState.OWN: "It came from no package, so there is nothing to compare it with.",
        RecipeState.AVAILABLE: "Press {copy-recipe} to copy it into the repo, and edit it there.",
    }[row.state]


def no_update(row: RecipeRow, *, asking: bool) -> str:
    if row.state in (RecipeState.OWN, RecipeState.AVAILABLE):
        return "Only a copy or an import gets updates."
    if asking:
        return "Asking the indexes for newer versions…"
    return "No newer version that changes it is known. Press {update} to update the whole repo."


def nothing_selected(now: RecipesSituation) -> str:
    if now.site and not (now.site.shop or now.site.is_machine):
        return "This repo has no checkout on this machine. Run `chernabog enroll` in one."
    return "Mend what is named above, and the recipes show here." if now.stock else ""


def problems(texts: Iterable[str]) -> list[Block]:
    called = [Callout(Tone.BAD, (remark(f"✗ {text}", Tone.PLAIN),)) for text in texts]
    return [*called, GAP] if called else []


def told(report: ChangeReport) -> list[Block]:
    warnings = (Callout(Tone.WARNING, (remark(f"! {w}", Tone.PLAIN),)) for w in report.warnings)
    return [*warnings, *(remark(line, Tone.PLAIN) for line in report.lines)]


def hint(keymap: Keymap, sentence: str) -> list[Block]:
    return [Words(keymap.hint(sentence))]
