"""The dialog that starts a new graph."""

from pathlib import Path

from chernabog_tui.config.repo import FOLDER
from chernabog_tui.errors import UserError
from chernabog_tui.host.recipes.scaffold import check_name
from chernabog_tui.ui.core.view import View
from chernabog_tui.ui.screens.graph_editor.fields import FormField
from chernabog_tui.ui.screens.graph_editor.form import FieldsForm, Texts
from chernabog_tui.ui.screens.graph_editor.view import EditorView

_NAME = FormField(("name",), "The name of the recipe, and of its file.", example="nightly-report")


async def new_graph(view: View, checkout: Path) -> None:
    """Ask for a name, and open the editor over the view. Nothing is written until it is saved."""
    folder = checkout / FOLDER / "flows"

    async def open_editor(path: Path) -> None:
        async with view.ctx.lock:
            await view.open(EditorView(view.ctx, checkout, path))

    def create(texts: Texts) -> None:
        name = texts[_NAME].strip()
        check_name(name)
        if taken := next(folder.glob(f"{name}.*"), None):
            raise UserError(f"{taken.relative_to(checkout)} exists. Choose another name.")
        view.app.call_next(open_editor, folder / f"{name}.yaml")

    await view.app.push_screen(FieldsForm("New graph", "create", {_NAME: ""}, create))
