"""Validates a chain request, and turns it into an `ExecutionPlan`."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Self

from pydantic import JsonValue, ValidationError
from pydantic_core import from_json

from chernabog_tui.config import yamlfile
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.skills import packs, prompt_builder, reference_entries
from chernabog_tui.skills.chain_request import ChainRequest, Mode
from chernabog_tui.skills.definitions.catalog import Catalog
from chernabog_tui.skills.definitions.chain import Chain, ChainSettings, steps_read_by
from chernabog_tui.skills.symbols.symbol import Symbol, target_of
from chernabog_tui.skills.symbols.symbol_index import resolve
from chernabog_tui.store import Store
from chernabog_tui.store.database import Record
from chernabog_tui.store.executions import KEY_PREFIX
from chernabog_tui.store.references import DocumentVersion, ReferenceDocument
from chernabog_tui.text import plural

MAX_SYMBOLS = 1000
MAX_OVERRIDES_BYTES = 100_000
MAX_FAULTS = 20
SETTINGS = tuple(field.alias or name for name, field in ChainSettings.model_fields.items())


class ExecutionPlan(Record):
    chain: str
    order: ChainRequest
    mode: Mode = Mode.SINGLE
    pack: str
    defaults: ChainSettings = ChainSettings()
    overrides: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies it)
    symbols: tuple[Symbol, ...] = ()
    """The symbols, with their source as it was when the request was made."""

    @property
    def settings(self) -> ChainSettings:
        changed = {key: value for key, value in self.overrides.items() if key in SETTINGS}
        return ChainSettings.model_validate(self.defaults.model_dump(by_alias=True) | changed)

    @property
    def title(self) -> str:
        if len(self.symbols) == 1:
            return self.symbols[0].label
        return plural(len(self.symbols), "symbol")

    def part(self, index: int) -> Self:
        """The plan of one run of a batch."""
        return self.model_copy(update={"mode": Mode.SINGLE, "symbols": (self.symbols[index],)})


def key_for(number: int) -> str:
    return f"{KEY_PREFIX}{number}"


def part_key(key: str, index: int) -> str:
    return f"{key}.{index + 1}"


async def plan_of(store: Store, key: str) -> ExecutionPlan | None:
    """The plan of the runs with this key. None if they aren't executions of a chain."""
    match = re.fullmatch(KEY_PREFIX + r"(\d{1,9})(?:\.(\d+))?", key)
    if not match or not (stored := await store.executions.plan(int(match[1]))):
        return None
    plan = ExecutionPlan.model_validate_json(stored)
    return plan.part(int(match[2]) - 1) if match[2] else plan


def missing_types(chain: Chain, documents: Sequence[DocumentVersion]) -> list[str]:
    present = {each.type for each in documents}
    return [kind for kind in chain.spec.references.required if kind not in present]


def overridable_inputs(chain: Chain, catalog: Catalog) -> list[str]:
    names = [name for step in chain.spec.steps for name in step.mappings]
    for skill in filter(None, (catalog.find(step.skill or "") for step in chain.spec.steps)):
        names += (each.name for each in skill.spec.inputs)
    return list(dict.fromkeys(names))


def read_overrides(text: str, inputs: Sequence[str]) -> dict[str, JsonValue]:
    """Parse the overrides. Each key must be one of the chain's `defaults`, or one of `inputs`."""
    if len(text.encode(errors="replace")) > MAX_OVERRIDES_BYTES:
        raise UserError("The overrides are over 100 kB. Put long text in a reference pack.")
    example = """Write an object, such as {"language": "German"}."""
    try:
        found = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise UserError(f"The overrides are not JSON: {error}. {example}") from None
    if not isinstance(found, dict):
        raise UserError(f"The overrides are not a JSON object. {example}")
    known = [*SETTINGS, *inputs]
    faults = [
        f"The override `{key}` is neither a default nor an input. {suggest(key, known)}"
        for key in found
        if key not in known
    ]
    try:
        ChainSettings.model_validate({key: found[key] for key in SETTINGS if key in found})
    except ValidationError as error:
        faults += (
            f"The override {yamlfile.explain(ChainSettings, each)}" for each in error.errors()
        )
    if faults:
        raise UserError("\n".join(faults))
    return found


async def make_plan(
    store: Store, repo: str, chain: Chain, catalog: Catalog, order: ChainRequest
) -> ExecutionPlan:
    """Make a plan, or raise with a line for each fault. This costs nothing and stores nothing."""
    pack = packs.default_pack(repo) if order.pack is None else packs.check_word(order.pack, "pack")
    documents = await store.references.documents(pack)
    if order.pack and not documents and not any(step.writes for step in chain.spec.steps):
        await packs.listing(store, pack)
    return await asyncio.to_thread(_checked, chain, catalog, order, pack, documents)


def _checked(
    chain: Chain,
    catalog: Catalog,
    order: ChainRequest,
    pack: str,
    documents: Sequence[ReferenceDocument],
) -> ExecutionPlan:
    faults: list[str] = []
    overrides: dict[str, JsonValue] = {}
    symbols: list[Symbol] = []
    try:
        overrides = read_overrides(order.overrides, overridable_inputs(chain, catalog))
    except UserError as error:
        faults += str(error).splitlines()
    faults += chain.faults(catalog, overrides)
    try:
        symbols = resolve(Path(order.root), order.symbols)
        faults += _count_faults(chain, order.mode, len(symbols))
    except UserError as error:
        faults += str(error).splitlines()
    faults += _pack_faults(chain, pack, documents)
    plan = ExecutionPlan(
        chain=chain.name,
        order=order,
        mode=order.mode or (Mode.SINGLE if len(symbols) == 1 else Mode.BATCH),
        pack=pack,
        defaults=chain.spec.defaults,
        overrides=overrides,
        symbols=tuple(symbols),
    )
    if faults := faults or list(dict.fromkeys(_dry_run(chain, catalog, plan, documents))):
        if len(faults) > MAX_FAULTS:
            faults[MAX_FAULTS:] = [f"And {len(faults) - MAX_FAULTS:,} more."]
        raise UserError("\n".join(faults))
    return plan


def _count_faults(chain: Chain, mode: Mode | None, count: int) -> Iterator[str]:
    if count == 0:
        yield f"`{chain.name}` is a chain, and works on symbols. Give it `--symbol PATH:NAME`."
    elif count > MAX_SYMBOLS:
        yield f"{count:,} symbols are selected, and the limit is {MAX_SYMBOLS:,}. Choose fewer."
    elif count > 1 and mode is Mode.SINGLE:
        yield f"The mode `single` takes one symbol, not {count}. Use `unified` or `batch`."


def _pack_faults(chain: Chain, pack: str, documents: Sequence[ReferenceDocument]) -> Iterator[str]:
    for kind in missing_types(chain, documents):
        yield (
            f"`{chain.name}` requires a reference of type `{kind}`, and the pack `{pack}` has "
            f"none. Run `chernabog references add {pack} FILE --type {kind}`, or name another pack."
        )
    by_name = {each.name: each for each in documents}
    for writes in filter(None, (step.writes for step in chain.spec.steps)):
        if (known := by_name.get(writes.document)) is None:
            continue
        if known.type != writes.type:
            yield (
                f"`{chain.name}` writes {known.name} as `{writes.type}`, and the pack `{pack}` has "
                f"it as `{known.type}`. Change one of them."
            )
        try:
            reference_entries.entries_of(known.name, known.text)
        except UserError as error:
            yield str(error)


def _dry_run(
    chain: Chain, catalog: Catalog, plan: ExecutionPlan, documents: Sequence[ReferenceDocument]
) -> Iterator[str]:
    """Find faults by building each prompt, as far as that is possible before any step runs."""
    settings, batch = plan.settings, plan.mode is Mode.BATCH
    skills = {step.id: catalog.get(step.skill or "") for step in chain.spec.steps}
    blanks: dict[str, JsonValue] = {
        name: {each.name: "" for each in skill.spec.outputs} for name, skill in skills.items()
    }
    for symbols in [(each,) for each in plan.symbols] if batch else [plan.symbols]:
        scope = prompt_builder.StepScope(target_of(symbols), settings, plan.overrides, blanks)
        for step in chain.spec.steps:
            skill, prompt = skills[step.id], None
            try:
                with suppress(UserError) if steps_read_by(step) else nullcontext():
                    if scope.wants(step) or steps_read_by(step):
                        prompt = scope.prompt(skill, step, documents)
                if prompt:
                    prompt_builder.require_within_context(skill.system_prompt, prompt, settings)
            except UserError as error:
                label = symbols[0].label if len(symbols) == 1 else plan.title
                yield f"`{step.id}` can't run on {label}. {error}"
                break
