"""`ChainRequest`: a person's request to run a chain on some symbols."""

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
    """The default is `single` for one symbol and `batch` for several."""
    pack: str | None = None
    """The default is the pack that is named after the repo."""
    overrides: str = ""
    """A JSON object, as it was typed."""
