"""What a person asks of a chain."""

from enum import StrEnum

from chernabog_tui.store.database import Record


class Mode(StrEnum):
    SINGLE = "single"
    UNIFIED = "unified"
    BATCH = "batch"


class ChainRequest(Record):
    root: str
    """The checkout that the symbols are read from."""
    symbols: tuple[str, ...] = ()
    mode: Mode | None = None
    """Without one, `single` for one symbol and `batch` for several."""
    pack: str | None = None
    """Without one, the pack that is named after the repo."""
    overrides: str = ""
    """A JSON object, as it was typed."""
