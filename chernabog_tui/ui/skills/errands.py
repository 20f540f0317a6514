"""What the keys do to skills, chains and packs. Each acts on the item that it was given."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.host.editor_and_shell import editor_command
from chernabog_tui.skills import export, packs
from chernabog_tui.skills.definitions.skill import SkillStatus
from chernabog_tui.skills.library import ChainRow, Library, SkillRow, users_of
from chernabog_tui.store.references import DocumentVersion
from chernabog_tui.store.runs import RunRecord
from chernabog_tui.ui.dialogs.ask import Ask, Field
from chernabog_tui.ui.dialogs.confirm import Confirm
from chernabog_tui.ui.skills import forms
from chernabog_tui.ui.skills.actions import Section
from chernabog_tui.ui.skills.forms import Addition, Wish
from chernabog_tui.ui.skills.items import Files, Item, Key
from chernabog_tui.ui.terminal import hand_over
from chernabog_tui.ui.toasts import report
from chernabog_tui.ui.view import View
from chernabog_tui.ui.work.errands import edit


class Errands:
    def __init__(self, view: View, look: Callable[[Key | None], Awaitable[None]]) -> None:
        """`look` reads everything again, and selects a row."""
        self.drafting: str | None = None
        self._view, self._room, self._look = view, view.room, look
        self._wishes: dict[Section, Wish] = {}
        """Kept until they have been drafted, for another try."""
        self._edits: dict[Key, str] = {}
        """Kept until the pack has taken them."""

    def _start(self, work: Awaitable[str], then_select: Key | None = None) -> None:
        async def run() -> None:
            try:
                said, ok = await work, True
            except (UserError, OSError) as error:
                said, ok = str(error), False
            await self._look(then_select if ok else None)
            if said:
                report(self._view.app, said, ok=ok)

        self._view.run_worker(run())

    async def new(self, library: Library, section: Section) -> None:
        def made(name: str) -> None:
            self._view.run_worker(self._look(Key(section, (name,))))

        form = forms.new_skill if section is Section.SKILLS else forms.new_chain
        await self._view.app.push_screen(form(library, made))

    async def ask_for_draft(self, library: Library, section: Section) -> None:
        def wished(wish: Wish) -> None:
            self._wishes[section], self.drafting = wish, wish.name
            self._view.post_message(View.Changed())
            self._start(self._draft(library, section, wish), Key(section, (wish.name,)))

        is_skill, last = section is Section.SKILLS, self._wishes.get(section, Wish())
        check = library.new_skill_path if is_skill else library.new_chain_path
        form = forms.draft("skill" if is_skill else "chain", last, check, wished)
        await self._view.app.push_screen(form)

    async def _draft(self, library: Library, section: Section, wish: Wish) -> str:
        from chernabog_tui.skills import generator  # the agents are slow to import

        draft = generator.draft_skill if section is Section.SKILLS else generator.draft_chain
        try:
            await draft(library, self._room.store, wish.name, wish.description)
        finally:
            self.drafting = None
        del self._wishes[section]
        return f"Drafted {wish.name}."

    async def set_status(
        self, library: Library, item: Item, files: Files, status: SkillStatus
    ) -> None:
        row = item.thing
        assert isinstance(row, SkillRow) and row.skill

        async def change() -> str:
            await asyncio.to_thread(library.set_status, row.slug, status)
            return f"The status of {row.slug} is {status}."

        if row.skill.why_unusable or not (users := users_of(row.slug, files.chains)):
            self._start(change())
            return
        verb = "Deprecate" if status is SkillStatus.DEPRECATED else "Go back to draft"
        effect = f"Until you publish it again, these chains can't start: {', '.join(users)}."
        dialog = Confirm(verb, row.slug, effect, lambda: self._start(change()))
        await self._view.app.push_screen(dialog)

    def edit(self, item: Item) -> None:
        match item.thing:
            case SkillRow(path=path) | ChainRow(path=path):
                self._start(self._edit_file(path))
            case DocumentVersion() as latest:
                self._start(self._edit_document(item.key, latest))

    async def _edit_file(self, path: Path) -> str:
        async with self._room.turn:  # which also holds back the bell
            await hand_over(self._view.app, editor_command(str(path)), path.parent)
        return ""

    async def _edit_document(self, key: Key, old: DocumentVersion) -> str:
        store = self._room.store
        text = (await packs.get(store, old.pack, old.name, old.number)).text
        async with self._room.turn:
            self._edits[key] = text = await edit(self._view.app, self._edits.get(key, text))
        try:
            new = await packs.put(
                store, old.pack, old.name, text, self._room.clock(), based_on=old.number
            )
        except UserError as error:
            again = self._room.keymap.say("{edit-item} opens your text again.")
            raise UserError(f"{error} {again}") from None
        del self._edits[key]
        return f"{new.name} is at version {new.number}."

    async def ask_for_document(self, root: Path, pack: str, type: str = "") -> None:
        async def add(new: Addition) -> str:
            store, now = self._room.store, self._room.clock()
            version = await packs.put(store, new.pack, new.name, new.text, now, type=new.type)
            return f"{new.name} is at version {version.number}, as {version.type}."

        def added(new: Addition) -> None:
            self._start(add(new), Key(Section.PACKS, (new.pack, new.name)))

        await self._view.app.push_screen(forms.add_document(root, pack, type, added))

    def export(self, item: Item, folder: Path) -> None:
        store = self._room.store
        if isinstance(item.thing, RunRecord):
            write = partial(export.export_run, store, self._room.home, item.thing.id)
        else:
            write = partial(export.export_pack, store, str(item.key.path[0]))

        async def run(to: Path) -> str:
            return f"Wrote {await write(to)}"

        def answered(typed: str) -> None:
            self._start(run(folder / Path(typed).expanduser()))

        where = Field("To a folder, or a new file", str(folder))
        self._view.app.push_screen(Ask("Export a ZIP", "export", answered, where))
