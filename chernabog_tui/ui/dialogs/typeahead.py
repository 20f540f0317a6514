"""Keeping keys in order when they come faster than a dialog opens or closes."""

import asyncio
from typing import Any

from textual.screen import Screen


async def typed_so_far(screen: Screen[Any]) -> None:
    """A key with priority holds back those after it, but overtakes those before: let them land."""
    landed = asyncio.Event()
    if screen.focused and screen.focused.call_later(landed.set):
        await landed.wait()
