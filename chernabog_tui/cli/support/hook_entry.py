"""Runs `hook EVENT` when something may be engaged, without loading the argument parser."""

import asyncio
import os
import select
import sys
from io import TextIOWrapper

from chernabog_tui.bundles.dispatch import fire
from chernabog_tui.config.home import Home
from chernabog_tui.errors import UserError, describe
from chernabog_tui.text import clean

PAYLOAD_SECONDS = 1
"""How long to wait for input, since a caller other than Claude Code may never close the pipe."""


def fire_hook(event: str) -> None:
    """Fire the bundles. Errors are only printed, since a non-zero exit could block the session."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        asyncio.run(fire(Home.locate(), os.environ, event, _payload()))
    except Exception as error:
        why = str(error) if isinstance(error, UserError) else describe(error)
        print(f"chernabog: {clean(why)}", file=sys.stderr)


def _payload() -> bytes:
    payload = b""
    while not os.isatty(0) and select.select([0], [], [], PAYLOAD_SECONDS)[0]:
        if not (more := os.read(0, 1 << 16)):
            break
        payload += more
    return payload
