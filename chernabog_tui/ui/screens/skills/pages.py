"""The right pane's pages for a skill, a chain, a pack and a document."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from chernabog_tui.graphs.drawing import drawing_of
from chernabog_tui.skills import packs
from chernabog_tui.skills.definitions.skill import SkillStatus
from chernabog_tui.skills.library import ChainRow, SkillOrigin, SkillRow, users_of
from chernabog_tui.store.references import DocumentVersion, ReferenceDocument
from chernabog_tui.text import plural
from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.themes import Span, Tone
from chernabog_tui.ui.screens.recipes.pages import hint, problems, source
from chernabog_tui.ui.screens.skills.item_list import SKILL_MARKS, author_of
from chernabog_tui.ui.screens.skills.items import Pack, SkillsSection
from chernabog_tui.ui.widgets.graph.block import GraphBlock
from chernabog_tui.ui.widgets.pager.blocks import (
    GAP,
    Heading,
    Markdown,
    PageBlock,
    SplitRow,
    Term,
    remark,
)

WHEN_EMPTY = {
    SkillsSection.SKILLS: "A skill is a prompt with inputs, outputs and a judge. Press "
    "{new-item} to write one, or {draft-item} to have an agent draft it.",
    SkillsSection.CHAINS: "A chain runs skills in turn on code symbols. Press {new-item} to "
    "make one of active skills, or {draft-item} to have an agent draft it.",
    SkillsSection.PACKS: "A reference pack holds the documents that chains read and write. Press "
    "{new-item} to add a file to one.",
    SkillsSection.EXECUTIONS: "An execution is a run of a chain on code symbols. Press "
    "{run-chain} to start one.",
}
_NEXT = {
    SkillStatus.DRAFT: "{publish} lets chains use it",
    SkillStatus.ACTIVE: "",
    SkillStatus.DEPRECATED: "{publish} brings it back",
}
_ORIGINS = {
    SkillOrigin.REPO: "this repo",
    SkillOrigin.MACHINE: "this machine",
    SkillOrigin.PACKAGE: "a package",
}
_TERMS = 10


def fact(term: str, *message: str | Span) -> Term:
    spans = tuple((each, Tone.PLAIN) if isinstance(each, str) else each for each in message)
    return Term((term, Tone.MUTED), spans, _TERMS)


def facts(**terms: str | Iterable[str]) -> list[PageBlock]:
    """A row for each term that has a value."""
    message = {term: it if isinstance(it, str) else ", ".join(it) for term, it in terms.items()}
    return [fact(term, text) for term, text in message.items() if text]


def skill_page(row: SkillRow, chains: Sequence[ChainRow], keymap: Keymap) -> list[PageBlock]:
    if row.skill is None:
        return [*problems(row.faults), *hint(keymap, "Press {edit-item} to fix it.")]
    about = row.skill.spec
    mark, tone = SKILL_MARKS[about.status]
    model, review = about.model.model_dump(by_alias=True, exclude_none=True), about.review
    approval = "a person, unless every criterion passes" if review.auto_approve else "a person"
    return [
        remark(about.description, Tone.PLAIN),
        GAP,
        fact("Status", (f"{mark} {about.status}  ", tone), *keymap.hint(_NEXT[about.status])),
        *facts(
            From=_ORIGINS[row.origin],
            Version=about.version,
            Tags=filter(None, (about.category, *about.tags)),
            Inputs=(each.name for each in about.inputs),
            Outputs=(f"{each.name} ({each.type})" for each in about.outputs),
            Model=(f"{key} {value}" for key, value in model.items()),
            Judge="\n".join(f"• {each.title}" for each in about.judge.criteria),
            Approval=approval if review.required else "",
            Chains=users_of(row.slug, chains),
        ),
        GAP,
        Heading("System prompt"),
        Markdown(row.skill.system_prompt),
    ]


def chain_page(row: ChainRow) -> list[PageBlock]:
    if (chain := row.chain) is None:
        return problems(row.faults)
    about = chain.spec
    steps = (
        f"{step.id}: {step.skill}"
        + (", gated" if step.approval else "")
        + (f", writes {step.writes.document}" if step.writes else "")
        for step in about.steps
    )
    blocks = [
        *problems(row.faults),
        *([remark(chain.description, Tone.PLAIN), GAP] if chain.description else []),
        *facts(
            From=_ORIGINS[row.origin],
            Tags=filter(None, (about.category, *about.tags)),
            Requires=about.references.required,
            Optional=about.references.optional,
            Steps="\n".join(steps),
        ),
    ]
    if not row.faults:
        blocks += [GAP, GraphBlock(drawing_of(chain.compile(parallel=about.defaults.parallel)))]
    return blocks


def pack_page(pack: Pack, keymap: Keymap) -> list[PageBlock]:
    rows = (
        SplitRow(
            ((each.name, Tone.PLAIN), (f"  {each.type}", Tone.NAME)),
            ((f"{plural(each.number, 'version')} · {each.size:,} bytes", Tone.MUTED),),
        )
        for each in pack.documents
    )
    return [*rows, GAP, *hint(keymap, "{new-item} adds a document. {export} exports the pack.")]


def stamp(version: DocumentVersion) -> str:
    when = datetime.fromtimestamp(version.at)
    return f"v{version.number} · {author_of(version)} · {when:%b %d %H:%M}"


def document_page(document: ReferenceDocument, *, raw: bool) -> list[PageBlock]:
    head = remark(f"{document.type} · {stamp(document)}")
    return [
        head,
        GAP,
        source(document.name, document.text) if raw else rendered(document.name, document.text),
    ]


def rendered(name: str, text: str) -> PageBlock:
    """A document as a block. Markdown's comment lines, which only mark entries, are hidden."""
    if packs.format_of(name) == "markdown":
        return Markdown(re.sub(r"(?m)^<!--.*-->$", "", text))
    return source(name, text)
