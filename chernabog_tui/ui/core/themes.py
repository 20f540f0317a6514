"""The colour themes, and the tones: named text styles that work in any theme."""

from enum import StrEnum

from textual.theme import BUILTIN_THEMES, Theme

from chernabog_tui.errors import UserError, suggest

DARK = Theme(
    name="dark",
    primary="#82aaff",
    secondary="#7fd1d9",
    accent="#c4a1ff",
    success="#8fd19e",
    warning="#f0c674",
    error="#ff8089",
    foreground="#d5d9e4",
    background="#14161d",
    surface="#1c1f29",
    panel="#282c3a",
    variables={"foreground-muted": "#868da3", "border-blurred": "#3a4052"},
)
LIGHT = Theme(
    name="light",
    primary="#1f5bc4",
    secondary="#0b7285",
    accent="#7c3fc4",
    success="#1a7538",
    warning="#935c00",
    error="#c4262e",
    foreground="#23272f",
    background="#fcfcfa",
    surface="#f1f1ee",
    panel="#e3e5e8",
    dark=False,
    variables={"foreground-muted": "#666d7a", "border-blurred": "#c3c7cf"},
)
THEMES = {theme.name: theme for theme in (DARK, LIGHT, *BUILTIN_THEMES.values()) if not theme.ansi}
"""Leaves out themes of ANSI colours, because a diff's tints can't be blended from those."""


def theme_named(name: str | None) -> Theme:
    if name is None:
        return DARK
    if name not in THEMES:
        raise UserError(f"config.yaml: there is no theme `{name}`. {suggest(name, THEMES)}")
    return THEMES[name]


class Tone(StrEnum):
    """A text style that both Textual and `TextRenderer` understand."""

    PLAIN = "$foreground"
    STRONG = "bold $foreground"
    MUTED = "$foreground-muted"
    FAINT = "$foreground 25%"
    ACTIVE = "$primary"
    KEY = "bold $primary"
    NAME = "$secondary"
    SPECIAL = "$accent"
    GOOD = "$success"
    WARNING = "$warning"
    BAD = "$error"


Span = tuple[str, Tone]
Spans = tuple[Span, ...]
