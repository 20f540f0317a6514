"""The band below the top bar that shows what is blocking the engine or a repo."""

from collections.abc import Sequence

from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from chernabog_tui.ui.core.keymap import Keymap
from chernabog_tui.ui.core.text_renderer import renderer_for
from chernabog_tui.ui.core.themes import Tone


class ProblemBand(Widget):
    def __init__(self, keymap: Keymap) -> None:
        super().__init__()
        self._keymap = keymap
        self._problems: Sequence[str] = ()
        self.display = False

    def show(self, problems: Sequence[str]) -> None:
        if problems != self._problems:
            self._problems, self.display = problems, bool(problems)
            self.refresh(layout=True)

    def _rows(self, width: int) -> list[Strip]:
        renderer = renderer_for(self.app.theme)
        texts = ((("✗ ", Tone.BAD), (problem, Tone.STRONG)) for problem in self._problems)
        return [row for text in texts for row in renderer.wrapped(text, max(1, width))]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._rows(width))

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        rows = self._rows(width)
        if len(rows) > height:
            more = self._keymap.hint("… press {problems} to read it all")
            rows[height - 1] = renderer_for(self.app.theme).line(*more)
        row = rows[y] if y < len(rows) else Strip([])
        return row.apply_style(self.rich_style).adjust_cell_length(width, self.rich_style)
