"""Starting what a key asks for on a repo, and showing how it ended."""

from functools import partial
from pathlib import Path

from chernabog_tui.errors import UserError
from chernabog_tui.host.editor_and_shell import editor_command
from chernabog_tui.host.recipes.recipe_service import RecipeService
from chernabog_tui.packages.recipe_state import RecipeState
from chernabog_tui.packages.recipe_status import RecipeRow
from chernabog_tui.packages.repo_recipes import ChangeReport
from chernabog_tui.ui.dialogs.ask import Ask, Field
from chernabog_tui.ui.dialogs.confirm import Confirm
from chernabog_tui.ui.editor.new import new_graph
from chernabog_tui.ui.editor.view import EditorView
from chernabog_tui.ui.merge.view import MergeView
from chernabog_tui.ui.proposal.view import ProposalView
from chernabog_tui.ui.recipes import jobs, pages
from chernabog_tui.ui.recipes.actions import Tab
from chernabog_tui.ui.recipes.detail import Outcome, RecipeDetail
from chernabog_tui.ui.recipes.jobs import Job, Question
from chernabog_tui.ui.recipes.lookout import Lookout
from chernabog_tui.ui.toasts import report, warn
from chernabog_tui.ui.view import Handler, View
from chernabog_tui.ui.work.errands import browse, visit


class Errands:
    def __init__(self, view: View, lookout: Lookout, detail: RecipeDetail) -> None:
        self.job: Job | None = None
        self._view, self._room, self._lookout, self._detail = view, view.room, lookout, detail
        self._typed = ("", "")

    def handlers(self, selected: RecipeRow | None) -> dict[str, Handler]:
        """The table's obstacles see to it that what each needs is there."""
        room, view, start = self._room, self._view, self._start

        def row() -> RecipeRow:
            assert selected
            return selected

        return {
            "resolve": lambda: self._resolve(row().conflicts),
            "init": self._ask_init,
            "enroll": lambda: start(jobs.enroll(room, self._shop)),
            "copy-recipe": lambda: self._add(row(), importing=False),
            "import": lambda: self._add(row(), importing=True),
            "eject": lambda: self._ask_eject(row()),
            "edit-recipe": lambda: self._edit(row()),
            "new-graph": lambda: new_graph(view, self._shop.root),
            "engage": lambda: start(
                jobs.engage(room, self._repo, row().name, on=not row().engaged)
            ),
            "docs": lambda: view.run_worker(browse(view.app, row().docs)),
            "update": lambda: start(jobs.update(room, self._shop, upgrade=False)),
            "upgrade": lambda: start(jobs.update(room, self._shop, upgrade=True)),
            "trust": lambda: start(jobs.trust(room, self._repo)),
            "install": self._ask_install,
        }

    @property
    def _repo(self) -> str:
        assert self._lookout.site
        return self._lookout.site.name

    @property
    def _shop(self) -> RecipeService:
        assert self._lookout.site and self._lookout.site.shop
        return self._lookout.site.shop

    def _add(self, row: RecipeRow, *, importing: bool) -> None:
        if row.of_machine:
            self._start(jobs.copy_bundle(self._room, row.name))
            return
        add = partial(self._shop.add, [row.full_name], importing=importing)
        self._start(jobs.blocking(f"{'Import' if importing else 'Copy'} {row.name}", add))

    def _ask_eject(self, row: RecipeRow) -> None:
        job = jobs.blocking(f"Eject {row.name}", partial(self._shop.eject, row.name))
        effect = "Its files are copied into the repo. Your overrides and settings stay."
        self._view.app.push_screen(Confirm("Eject", row.name, effect, partial(self._start, job)))

    def _ask_init(self) -> None:
        shop = self._shop

        def init(names: str) -> None:
            self._start(jobs.blocking("Init", lambda: shop.init(shop.recipes_named(names))))

        names = Field("Recipes to copy: their names, or all", "None yet", "all")
        self._view.app.push_screen(Ask(f"Set up {shop.repo}", "init", init, names))

    def _ask_install(self) -> None:
        shop = self._shop

        def install(spec: str, source: str) -> None:
            def work() -> ChangeReport:
                if not source or "://" in source:
                    done = shop.install(spec, index=source or None)
                else:
                    done = shop.install(spec, find_links=shop.root / Path(source).expanduser())
                self._typed = ("", "")
                return done

            self._typed = (spec, "" if "@" in source else source)  # for another try, but no login
            self._start(jobs.blocking("Install", work))

        spec = Field("Package", "acme-recipes, or acme-recipes>=1.2", self._typed[0])
        source = Field(
            "From",
            "An index's URL or a folder of wheels. Empty: uv's default index",
            self._typed[1],
        )
        self._view.app.push_screen(Ask("Install a package", "install", install, spec, source))

    async def _edit(self, row: RecipeRow) -> None:
        if row.of_machine:
            self._view.run_worker(self._hand_to_editor(row.source.parent, str(row.source)))
            return
        shop = self._shop
        is_ours = row.state is not RecipeState.IMPORTED and row.source.is_relative_to(shop.root)
        if is_ours and pages.graph_of(row):
            await self._view.open(EditorView(self._room, shop.root, row.source))
            return
        own = [shop.folder / path for path in row.files if (shop.folder / path).is_file()]
        self._view.run_worker(self._hand_to_editor(shop.root, *map(str, own or [row.source])))

    async def _hand_to_editor(self, folder: Path, first: str, *others: str) -> None:
        async with self._room.turn:  # which also holds back the bell
            await visit(self._view.app, lambda: [*editor_command(first), *others], folder)
        await self._lookout.look()

    async def _resolve(self, first: tuple[str, ...] = ()) -> None:
        shop, stock = self._shop, self._lookout.stock
        if not (paths := list(dict.fromkeys((*first, *(stock.conflicts if stock else ()))))):
            return
        self._detail.leave_report()  # it tells of the conflicts, and would outlast them
        try:
            await self._view.open(MergeView(self._room, shop.folder, paths, shop.save_resolved))
        except UserError as error:
            warn(self._view.app, str(error))

    def _start(self, job: Job) -> None:
        self.job = job
        self._view.run_worker(self._run(job))
        self._view.post_message(View.Changed())

    async def _run(self, job: Job) -> None:
        ending: ChangeReport | Question | Exception
        try:
            ending = await job.work()
        except (UserError, OSError) as error:
            ending = error
        await self._lookout.look()
        async with self._room.turn:
            self.job = None
            await self._show(job, ending)
        self._view.post_message(View.Changed())

    async def _show(self, job: Job, ending: ChangeReport | Question | Exception) -> None:
        view, detail = self._view, self._detail
        # Nothing opens under the hands of someone who has gone on to other things.
        watching = view.display and view.screen.is_active
        match ending:
            case Question(proposal, then) if watching:
                await view.open(ProposalView(self._room, proposal, partial(self._start, then)))
            case Question():
                warn(view.app, f"{job.title} needs your yes. Start it again on the Recipes tab.")
            case ChangeReport(lines, warnings):
                detail.outcome = Outcome(job.title, pages.told(ending), ending.patch)
                if warnings or len(lines) != 1:
                    detail.tab = Tab.REPORT
                if len(lines) == 1 or not watching:
                    report(
                        view.app, lines[0] if len(lines) == 1 else f"{job.title}: done.", ok=True
                    )
            case _:
                detail.outcome = Outcome(job.title, pages.problems([str(ending)]))
                detail.tab = Tab.REPORT
                if not (watching and detail.display):
                    report(
                        view.app, f"{job.title} failed. The Recipes tab has the report.", ok=False
                    )
