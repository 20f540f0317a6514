"""A list beside a detail pane.

It tracks which is active, and hides the other when narrow or zoomed.
"""

from functools import partial

from textual.containers import Horizontal
from textual.geometry import Offset
from textual.widget import Widget

from chernabog_tui.ui.core.view import NARROW, Handler


class ListAndDetail(Horizontal):
    def __init__(self, listing: Widget, detail: Widget) -> None:
        super().__init__(listing, detail)
        self.inside = False
        """Whether the detail pane is the active one."""
        self._listing, self._detail, self._zoomed = listing, detail, False

    def draw(self) -> None:
        one_side = self._zoomed or self.app.size.width < NARROW
        self.set_class(one_side, "-one-side")
        for side, active in ((self._listing, not self.inside), (self._detail, self.inside)):
            side.display = active or not one_side
            side.set_class(active, "-active")

    def handlers(self) -> dict[str, Handler]:
        return {
            **dict.fromkeys(("enter", "right"), partial(self.go, inside=True)),
            **dict.fromkeys(("back", "left"), self._back),
            "zoom": self._zoom,
        }

    def go(self, inside: bool) -> None:
        self.inside = inside

    def go_to(self, point: Offset) -> None:
        self.inside = self._detail.region.contains_point(point)

    def _back(self) -> None:
        self.inside, self._zoomed = self.inside and self._zoomed, False

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed
