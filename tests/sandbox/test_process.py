"""Supervision of real child processes."""

import asyncio
import os
import sys

import psutil
import pytest

from chernabog_tui.errors import UserError
from chernabog_tui.sandbox import pipes, process_tree
from chernabog_tui.sandbox.command import CommandSpec, Exit
from chernabog_tui.sandbox.process import Supervisor
from chernabog_tui.store import open_store
from chernabog_tui.store.agents.processes import ProcessRecord
from tests.support.asking import is_running, pid_in, until

DAEMON = """
import subprocess
daemon = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(daemon.pid, file=open("pid", "w"))
"""
ENGINE = """
import asyncio, os, pathlib
from chernabog_tui.sandbox.command import CommandSpec
from chernabog_tui.sandbox.process import Supervisor
from chernabog_tui.store import open_store

async def main():
    async with open_store(pathlib.Path("store.db")) as store:
        argv = ["sh", "-c", "echo $$ > agent; sleep 600 & echo $! > tool; wait"]
        await Supervisor(store).run(CommandSpec(argv, os.environ, 600), pathlib.Path.cwd())

asyncio.run(main())
"""


@pytest.fixture
async def store(tmp_path):
    async with open_store(tmp_path / "store.db") as store:
        yield store
        assert await store.processes.all() == []


@pytest.fixture
def run(store, tmp_path):
    def run(*argv, cwd=tmp_path, **options):
        usual = {"env": {"PATH": os.environ["PATH"]}, "timeout": 100}
        return Supervisor(store).run(CommandSpec(argv, **usual | options), cwd)

    return run


@pytest.fixture
def start(store, tmp_path):
    def start(*argv):
        return Supervisor(store).start(argv, cwd=tmp_path, env={"PATH": os.environ["PATH"]})

    return start


async def test_it_reports_the_code_and_the_output(run):
    ended = await run("sh", "-c", "cat; echo; echo; echo warning >&2; exit 3", stdin="one\ntwö")
    assert ended == Exit(3, ended.tail, "twö", timed_out=False)
    assert sorted(ended.tail.split()) == ["one", "twö", "warning"]


async def test_output_comes_in_whole_lines_and_none_is_lost(start):
    program = "for n in range(200_000): print('é', n)"
    async with start(sys.executable, "-c", program) as running:
        batches = [lines.text async for lines in running]
    assert all(batch.endswith("\n") for batch in batches)
    assert "".join(batches) == "".join(f"é {n}\n" for n in range(200_000))
    assert len(running.tail) == pipes.TAIL_CHARACTERS


async def test_a_line_of_five_megabytes_is_read_whole(run):
    assert (await run("cat", stdin="x" * 5_000_000)).last_line == "x" * 5_000_000


async def test_a_line_without_end_is_broken(start, monkeypatch):
    monkeypatch.setattr(pipes, "MAX_LINE_BYTES", 1000)
    async with start(sys.executable, "-c", "print(end='x' * 2_000_000)") as running:
        batches = [lines.text async for lines in running]
    assert len(batches) > 1
    assert sum(map(len, batches)) == 2_000_000


async def test_bytes_that_are_not_text_are_replaced(run):
    assert (await run("printf", r"a\377b")).last_line == "a\ufffdb"


async def test_stdin_need_not_be_read(run):
    assert (await run("true", stdin="x" * 5_000_000)).code == 0


async def test_a_relative_program_is_found_in_its_folder(run, tmp_path):
    (tmp_path / "stage").write_text("#!/bin/sh\necho here")
    (tmp_path / "stage").chmod(0o755)
    assert (await run("./stage")).last_line == "here"


async def test_what_cannot_start_is_a_user_error(run, tmp_path):
    with pytest.raises(UserError, match="`no-such-program`: there is no such executable"):
        await run("no-such-program")
    with pytest.raises(UserError, match="is gone"):
        await run("true", cwd=tmp_path / "gone")
    with pytest.raises(UserError, match="null byte"):
        await run("true", "\0")


async def test_a_timeout_ends_the_program(run):
    ended = await run("sleep", "600", timeout=0.05)
    assert ended.timed_out
    assert ended.code < 0


@pytest.mark.parametrize(
    "argv",
    [
        ("sh", "-c", "env -i sleep 600 & echo $! > pid"),
        (sys.executable, "-c", DAEMON),
    ],
    ids=["without the environment", "in its own session"],
)
async def test_an_orphan_that_holds_the_pipe_is_ended(run, tmp_path, argv):
    assert not (await run(*argv)).timed_out
    assert not is_running(await pid_in(tmp_path / "pid"))


async def test_repeated_cancelling_still_ends_a_program_that_ignores_sigterm(
    run, tmp_path, monkeypatch
):
    monkeypatch.setattr(process_tree, "GRACE_SECONDS", 0.2)
    task = asyncio.create_task(run("sh", "-c", "trap '' TERM; sleep 600 & echo $! > pid; wait"))
    pid = await pid_in(tmp_path / "pid")
    await until(lambda: not task.cancel())
    assert task.cancelled()
    assert not is_running(pid)


async def test_leaving_the_block_stops_an_endless_stream(start, tmp_path):
    async with start("sh", "-c", "echo $$ > pid; exec yes") as running:
        await anext(running)
    assert not is_running(await pid_in(tmp_path / "pid"))


async def test_a_killed_engine_leaves_nothing_after_the_next_start(store, tmp_path):
    engine = await asyncio.create_subprocess_exec(sys.executable, "-c", ENGINE, cwd=tmp_path)
    agent, tool = await pid_in(tmp_path / "agent"), await pid_in(tmp_path / "tool")
    while tool not in [record.pid for record in await store.processes.all()]:  # noqa: ASYNC110
        await asyncio.sleep(0.02)

    engine.kill()
    await engine.wait()
    if sys.platform == "linux":
        await until(lambda: not is_running(agent))
    assert is_running(tool)

    await Supervisor(store).reap()
    assert not is_running(agent)
    assert not is_running(tool)


async def test_reaping_spares_a_later_process_with_the_same_pid(store):
    bystander = await asyncio.create_subprocess_exec("sleep", "600")
    earlier = psutil.Process(bystander.pid).create_time() - 60
    await store.processes.add(ProcessRecord(pid=bystander.pid, started=earlier))
    await Supervisor(store).reap()
    assert is_running(bystander.pid)
    bystander.kill()
    await bystander.wait()
