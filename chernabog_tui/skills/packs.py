"""Reading and changing reference packs. A run changes only its own entry in a document."""

import json
import re
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import PurePosixPath
from urllib.parse import quote

from pydantic import JsonValue
from pydantic_core import from_json

from chernabog_tui.config import yamledit, yamlfile
from chernabog_tui.config.files import MAX_BYTES
from chernabog_tui.errors import UserError, suggest
from chernabog_tui.graphs.data import as_markdown
from chernabog_tui.skills.expressions import as_text
from chernabog_tui.store import Store
from chernabog_tui.store.references import Document, Version

_FORMATS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".sql": "sql",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
}
_MARKERS = {"markdown": "<!-- {} -->", "sql": "-- {}", "text": "[{}]"}
_ANY_MARKER = r"(?:<!-- |-- |\[)(?:end )?entry: "


def format_of(name: str) -> str:
    """`markdown`, `sql`, `yaml`, `json` or `text`."""
    return _FORMATS.get(PurePosixPath(name).suffix.lower(), "text")


def default_pack(repo: str) -> str:
    return repo.replace("/", "-").strip("._-")


def check_word(word: str, what: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,149}", word):
        raise UserError(f"`{word}` can't name a {what}. Use letters, digits and dashes.")
    return word


def check_document_name(name: str) -> str:
    """It has to be safe as a file's name, on any system."""
    if not name.isprintable() or not re.fullmatch(r"[^\s./\\:][^/\\:]{0,149}", name):
        raise UserError(
            f"{name!r} can't name a document. Use a plain file name, such as `symbols.md`."
        )
    return name


async def listing(store: Store, pack: str) -> list[Version]:
    if found := await store.references.listing(pack):
        return found
    names = {each.pack for each in await store.references.listing()}
    raise UserError(f"There is no reference pack `{pack}`. {suggest(pack, names)}")


async def get(store: Store, pack: str, name: str, number: int | None = None) -> Document:
    if found := await store.references.find(pack, name, number):
        return found
    latest = {each.name: each.number for each in await listing(store, pack)}
    if name in latest:
        raise UserError(f"{name} has no version {number}. Its latest is {latest[name]}.")
    raise UserError(f"The pack `{pack}` has no document `{name}`. {suggest(name, latest)}")


async def put(
    store: Store,
    pack: str,
    name: str,
    text: str,
    now: float,
    *,
    type: str | None = None,
    based_on: int | None = None,
) -> Version:
    """A person's version. `based_on` is the one that they edited: it must be the latest."""
    check_word(pack, "pack")
    check_document_name(name)
    text = text.rstrip("\n") + "\n"
    _check_size(name, text)
    _structure(name, text)
    async with store.transaction():
        old = await store.references.find(pack, name)
        kind = check_word(type or (old.type if old else PurePosixPath(name).stem.lower()), "type")
        if old and based_on not in (None, old.number):
            raise UserError(f"{name} has got to version {old.number} meanwhile. Edit that one.")
        if old and (old.text, old.type) == (text, kind):
            return old
        return await store.references.add(pack, name, kind, text, now)


@dataclass(frozen=True)
class Entry:
    """What one step has to say of one target."""

    target: str
    step: str
    outputs: dict[str, JsonValue]


async def enter(
    store: Store, pack: str, name: str, type: str, entry: Entry, now: float, run: int, nonce: str
) -> Version | None:
    """Read and written in one transaction, and once for a nonce. None if nothing changed."""
    async with store.transaction():
        if written := await store.references.written_by(nonce):
            return written
        old = await store.references.find(pack, name)
        text = with_entry(name, old.text if old else "", entry)
        if old and old.text == text:
            return None
        _check_size(name, text)
        return await store.references.add(pack, name, type, text, now, run, nonce)


def with_entry(name: str, text: str, entry: Entry) -> str:
    """The document with this entry added, or put in the place of its earlier version."""
    values = [value for value in entry.outputs.values() if value is not None]
    value = values[0] if len(entry.outputs) == len(values) == 1 else entry.outputs
    if (form := format_of(name)) in _MARKERS:
        body = as_markdown(value) if form == "markdown" else as_text(value)
        return _with_section(text, _MARKERS[form], f"{entry.step} {entry.target}", body)
    old = entries_of(name, text)
    own = old.get(entry.target)
    new = old | {entry.target: (own if isinstance(own, dict) else {}) | {entry.step: value}}
    if form == "json":
        return json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    return yamledit.revise(text, old, new)


def _with_section(text: str, marker: str, key: str, body: str) -> str:
    key = quote(key, safe="/:#, ")
    opening, closing = marker.format(f"entry: {key}"), marker.format(f"end entry: {key}")
    # A body that quotes a marker must not be taken for another entry.
    body = re.sub(f"(?m)^(?={_ANY_MARKER})", " ", body.strip())
    section = f"{opening}\n{body}\n{closing}"
    earlier = f"(?m)^{re.escape(opening)}\n(?:(?!{_ANY_MARKER}).*\n)*{re.escape(closing)}$"
    if found := re.search(earlier, text):
        return text[: found.start()] + section + text[found.end() :]
    return f"{text.rstrip()}\n\n{section}\n" if text.strip() else f"{section}\n"


def entries_of(name: str, text: str) -> dict[str, JsonValue]:
    """Raises if the document is JSON or YAML, and has no place for an entry."""
    if isinstance(found := _structure(name, text), dict):
        return found
    raise UserError(f"A step can't add an entry to {name}, which is not a mapping. Make it one.")


async def changes(store: Store, pack: str, name: str, number: int) -> str:
    """What a version changed, as git would show it."""
    new = await get(store, pack, name, number)
    old = await store.references.find(pack, name, number - 1)
    before, after = (
        [f"{line}\n" for line in each.text.split("\n")[:-1]] if each else [] for each in (old, new)
    )
    body = "".join(unified_diff(before, after, f"a/{name}" if old else "/dev/null", f"b/{name}"))
    head = "" if old else "new file mode 100644\n"
    return body and f"diff --git a/{name} b/{name}\n{head}{body}"


def _structure(name: str, text: str) -> JsonValue:
    data: JsonValue = {}
    if format_of(name) == "yaml":
        data = yamlfile.read(text, name).data
    elif format_of(name) == "json" and text:
        try:
            data = from_json(text, allow_inf_nan=False)
        except ValueError as error:
            raise UserError(f"{name} is not JSON: {error}.") from None
    return data


def _check_size(name: str, text: str) -> None:
    if len(text.encode()) > MAX_BYTES:
        raise UserError(f"{name} would be over the limit of 1 MB. Split it, or use another pack.")
