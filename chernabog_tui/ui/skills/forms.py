"""What is asked before a skill, a chain or a document is made. A fault keeps the form open."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from chernabog_tui.config.files import read_text
from chernabog_tui.errors import UserError
from chernabog_tui.skills import packs
from chernabog_tui.skills.library import Library
from chernabog_tui.ui.editor.fields import Field, Kind
from chernabog_tui.ui.editor.form import FieldsForm, Texts

_NAME = Field(("name",), "Lower-case letters, digits and dashes.", example="suggest-tests")
_PURPOSE = Field(("description",), "What it is for, in a line.")
_WISH = Field(("description",), "What it is to do. An agent writes the file from this.", Kind.TEXT)
_PACK = Field(("pack",), "A name that no pack has yet starts a new one.")
_FILE = Field(
    ("file",), "Markdown, SQL, YAML, JSON or text, from the repo's root.", example="docs/design.md"
)
_TYPE = Field(
    ("type",), "What chains ask for it by. If empty, the file's name.", example="architecture"
)


@dataclass(frozen=True)
class Wish:
    name: str = ""
    description: str = ""


@dataclass(frozen=True)
class Addition:
    pack: str
    name: str
    text: str
    type: str | None


def new_skill(library: Library, made: Callable[[str], object]) -> FieldsForm:
    def create(texts: Texts) -> None:
        library.new_skill(slug := texts[_NAME].strip(), texts[_PURPOSE].strip())
        made(slug)

    return FieldsForm("New skill", "create", {_NAME: "", _PURPOSE: ""}, create)


def new_chain(library: Library, made: Callable[[str], object]) -> FieldsForm:
    active = library.catalog().active()
    skills = Field(("skills",), f"In order, with commas. Active: {', '.join(active) or 'none'}.")

    def create(texts: Texts) -> None:
        if not (slugs := texts[skills].replace(",", " ").split()):
            raise UserError("Name at least one skill.")
        text = library.chain_of(slugs, texts[_PURPOSE].strip())
        library.new_chain(name := texts[_NAME].strip(), text)
        made(name)

    return FieldsForm("New chain", "create", {_NAME: "", skills: "", _PURPOSE: ""}, create)


def draft(
    what: str, last: Wish, check_name: Callable[[str], object], wished: Callable[[Wish], object]
) -> FieldsForm:
    def ask(texts: Texts) -> None:
        wish = Wish(texts[_NAME].strip(), texts[_WISH].strip())
        check_name(wish.name)
        if not wish.description:
            raise UserError("Say what it is to do.")
        wished(wish)

    texts = {_NAME: last.name, _WISH: last.description}
    return FieldsForm(f"Draft a {what} with AI", "draft", texts, ask)


def add_document(root: Path, pack: str, type: str, add: Callable[[Addition], object]) -> FieldsForm:
    def read(texts: Texts) -> None:
        if not (typed := texts[_FILE].strip()):
            raise UserError("Name a file.")
        path, kind = root / Path(typed).expanduser(), texts[_TYPE].strip()
        packs.structure(packs.check_document_name(path.name), text := read_text(path, typed))
        into = packs.check_word(texts[_PACK].strip(), "pack")
        add(Addition(into, path.name, text, packs.check_word(kind, "type") if kind else None))

    return FieldsForm("Add a document", "add", {_FILE: "", _TYPE: type, _PACK: pack}, read)
