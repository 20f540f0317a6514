"""What only a real terminal shows: notifications, and handing it to another program."""

import asyncio
import os
import pty
import sys
from contextlib import asynccontextmanager, suppress

from chernabog_tui.store.inbox import EntryKind
from tests.support.control_room import visit

LAUNCH = """
import os
os.login_tty(os.dup(0))
from chernabog_tui.config.home import Home
from chernabog_tui.ui.app import ControlRoom
ControlRoom(Home.locate()).run()
"""
NOTIFICATION = b"\x07\x1b]9;Chernabog: "


class Terminal:
    def __init__(self, device):
        self.device, self.output = device, b""

    def read(self):
        with suppress(OSError):
            self.output += os.read(self.device, 65536)

    async def shows(self, text):
        async with asyncio.timeout(60):
            while text not in self.output:  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    def type(self, keys):
        os.write(self.device, keys)


@asynccontextmanager
async def on_a_terminal(**env):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "30"} | env
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", LAUNCH, stdin=theirs, env=env
    )
    terminal = Terminal(ours)
    asyncio.get_running_loop().add_reader(ours, terminal.read)
    try:
        yield terminal
        terminal.type(b"q")
        assert await process.wait() == 0
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        if process.returncode is None:
            process.kill()
            await process.wait()
        os.close(ours)
        os.close(theirs)


async def test_the_terminal_is_lent_and_news_waits_for_its_return(seed, tmp_path):
    shell = tmp_path / "shell"
    shell.write_text('#!/bin/sh\necho "in $(basename "$PWD")"\nexec cat\n')
    shell.chmod(0o755)
    (tmp_path / "tree").mkdir()
    run = await seed.run(1, "Add search", worktree=str(tmp_path / "tree"))
    await seed.entry(EntryKind.APPROVAL, 1, "Known at launch", run=run)
    async with on_a_terminal(SHELL=str(shell), EDITOR="no-such-editor -w") as terminal:
        await terminal.shows(b"Known at launch")
        terminal.type(b"e")
        await terminal.shows(b"Can't run `no-such-editor`")

        terminal.type(b"s")
        await terminal.shows(b"in tree")
        await seed.entry(EntryKind.QUESTION, 2, "Which\x1b]0;x\x07 cache?")
        terminal.type(b"\x03")
        await terminal.shows(NOTIFICATION + b"A question for you: Which cache?\x1b\\")
        lent = terminal.output.partition(b"in tree")[2].partition(b"\x1b[?1049h")[0]
        assert NOTIFICATION not in lent
        assert terminal.output.count(NOTIFICATION) == 1


async def test_the_link_is_opened_and_copied(seed, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    await seed.item(1, "Add search")
    await seed.item(9, "Search", is_pull=True)
    await seed.run(1, "Add search", pull=9)
    async with visit(seed) as person:
        await person.press("y", "o")
        await person.sees("No browser could be opened.")
        assert opened == [person.app.clipboard] == ["http://127.0.0.1:9/acme/app/pull/9"]
