"""Stepping in on a real terminal, where the agent's program runs in the agent's sandbox."""

import asyncio
import signal
import termios
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from chernabog_tui.engine.runs.attachment import occupant
from chernabog_tui.git.runner import Git
from chernabog_tui.host.stepping_in import session_attach
from chernabog_tui.sandbox.homes import PrivateHomes
from chernabog_tui.store.commands import Start
from chernabog_tui.store.inbox import EntryKind
from chernabog_tui.workspace.inspection import make_safe_to_enter
from tests.durability.processes import processes_in
from tests.support.terminal import command, on_a_terminal
from tests.support.world import issue, open_world
from tests.ui.test_stepping_in import give_people

pytestmark = pytest.mark.slow

WAITS = [{"say": "At work."}, {"waitFor": "~/never"}]
PROMPT = b"\n> "


@asynccontextmanager
async def own_issue(sandbox=True, **given):
    async with open_world(issues=[issue(None)], sandbox=sandbox, **given) as world:
        await world.ask(Start(repo=world.repo, recipe="human-initiated", item=1))
        yield world, await world.at_step("work-with-person", "waits for you")


def attached(world, run, **env):
    return on_a_terminal(command("attach", run.id), **world.stage.environ | env)


async def output_of(terminal, line):
    """Run a shell line in the stand-in program."""
    await terminal.then_shows(f"!{line}\n".encode(), PROMPT)
    return terminal.output.decode().partition("\r\n")[2].removesuffix("\r\n> ")


async def at_work(world):
    run = await world.at_step("implement")
    transcript = world.home.transcript(run.id)
    await world.until(lambda: transcript.exists() and "At work." in transcript.read_text())
    return run


async def test_the_program_has_the_agents_home_and_the_persons_name_but_none_of_their_files():
    script = {"implement": [{"run": "echo from the turn > ~/left"}, *WAITS]}
    async with open_world(agent=script, sandbox=True) as world:
        run, home = await at_work(world), Path(world.stage.environ["HOME"])
        (home / ".gitconfig").write_text("[user]\nname = Ada Byron\nemail = ada@example.com\n")
        async with attached(world, run) as terminal:
            await terminal.shows(PROMPT)
            assert await output_of(terminal, "cat ~/left") == "from the turn"
            for hidden in (home / ".gitconfig", world.home.store):
                assert "No such file" in await output_of(terminal, f"cat {hidden}")
            await terminal.then_shows(b"my change\n", b"notes/issue-1.md.\r\n> ")
        authors = Git(Path(run.worktree))("log", "-1", "--format=%an %ae, %cn")
        assert authors == "Ada Byron ada@example.com, Ada Byron"


@pytest.mark.parametrize(("sandbox", "more"), [(True, set()), (False, {"TMUX", "DISPLAY"})])
async def test_a_person_gets_the_terminals_variables_that_work_and_no_secret(sandbox, more):
    names = ("OUR_TOKEN", "OUR_SECRET", "OUR_FLAG", "GH_TOKEN", "COLORTERM", "TMUX", "DISPLAY")
    async with own_issue(sandbox) as (world, run):
        world.configure(
            personas={"maintainer": {"tokenEnv": "OUR_TOKEN"}},
            webhooks={"listen": "127.0.0.1:9", "secretEnv": "OUR_SECRET"},
            passEnv=["OUR_*"],
        )
        async with attached(world, run, **dict.fromkeys(names, "1")) as terminal:
            await terminal.shows(PROMPT)
            found = (await output_of(terminal, "env | cut -d= -f1")).split()
        assert set(found) & set(names) == {"OUR_FLAG", "COLORTERM", *more}


async def test_the_program_has_a_terminal_of_its_own_that_follows_the_persons():
    async with own_issue() as (world, run), attached(world, run) as terminal:
        await terminal.shows(PROMPT)
        assert not termios.tcgetattr(terminal.device)[3] & termios.ECHO
        assert await output_of(terminal, "stty size < /dev/tty") == "30 120"
        await terminal.then_shows(
            b"!trap 'stty size; exit' WINCH; echo $((6 * 7)); while sleep 0.05; do :; done\n", b"42"
        )
        termios.tcsetwinsize(terminal.device, (41, 99))
        await terminal.shows(b"41 99\r\n> ")

        await terminal.interrupted_shows(b"waits for you")
        assert termios.tcgetattr(terminal.device)[3] & termios.ECHO
        assert b"was ended" not in terminal.output


async def test_a_paste_larger_than_any_buffer_arrives_whole_and_a_key_ends_a_suspension():
    async with own_issue() as (world, run):
        program = "echo stopping; kill -STOP $$; stty raw; echo go; head -c 300000 | wc -c"
        give_people(world, "sh", "-c", program)
        async with attached(world, run) as terminal:
            await terminal.shows(b"stopping")
            await world.until(
                lambda: any(p.status() == "stopped" for p in processes_in(Path(run.worktree)))
            )
            await terminal.then_shows(b"x", b"go\n")
            await asyncio.to_thread(terminal.type, b"x" * 300_000)
            await terminal.shows(b"300000")


@pytest.mark.parametrize(
    ("program", "ending"),
    [("screen", signal.SIGHUP), ("attach", signal.SIGTERM), ("attach", signal.SIGKILL)],
)
async def test_the_program_ends_with_the_process_at_the_terminal(program, ending):
    async with own_issue() as (world, run):
        folder = Path(run.worktree)
        stubborn = "trap ': >saved' HUP; echo in session; while :; do sleep 0.05; done"
        give_people(world, "sh", "-c", stubborn)
        source = command() if program == "screen" else command("attach", run.id)
        if ending is signal.SIGTERM:  # as under nohup, which the program must not inherit
            source = f"import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)\n{source}"
        async with on_a_terminal(source, **world.stage.environ) as terminal:
            if program == "screen":
                await terminal.shows(b"step in")
                terminal.type(b"a")
            await terminal.shows(b"in session\r\n")
            terminal.process.send_signal(ending)
            await terminal.process.wait()
            await world.until(lambda: not processes_in(folder))
            if ending is not signal.SIGKILL:
                assert (folder / "saved").exists()
                assert termios.tcgetattr(terminal.device)[3] & termios.ECHO

        async def is_free():
            return not await occupant(world.store, run)

        await world.until(is_free)


async def test_open_pr_is_the_only_command_that_reaches_the_engine():
    async with own_issue() as (world, run), attached(world, run) as terminal:
        await terminal.shows(PROMPT)
        chernabog = "python3 -P -m chernabog_tui"
        draft = f"{chernabog} open-pr --title 'Feed it' --body Because."
        assert "Nothing has been changed" in await output_of(terminal, draft)
        await output_of(terminal, "touch new")
        assert "only a draft" in await output_of(terminal, f"CHERNABOG_DRAFT_TOKEN=x {draft}")
        assert "The draft is saved" in await output_of(terminal, draft)
        (entry,) = await world.inbox()
        assert (entry.kind, entry.title, entry.body) == (EntryKind.DRAFT, "Feed it", "Because.")

        for words in (f"approve {entry.id}", "status"):
            assert "an agent's sandbox" in await output_of(terminal, f"{chernabog} {words}")
        assert "store" not in await output_of(terminal, "find ~ /tmp -name 'store.sqlite'")
        assert await world.inbox() == [entry]


async def test_a_refused_host_is_told_on_leaving_and_offered_in_the_inbox():
    async with own_issue() as (world, run), attached(world, run) as terminal:
        await terminal.shows(PROMPT)
        await output_of(terminal, "git ls-remote https://other.invalid/repo")
        await terminal.then_shows(b"/exit\n", b"waits for you")
        assert b"other.invalid" in terminal.output
        offers = [each.title for each in await world.inbox() if each.kind is EntryKind.HOST]
        assert offers == ["Reach other.invalid:443"]


@pytest.mark.parametrize("from_fork", [True, False])
async def test_a_reviewers_checkout_is_writable_unless_it_is_a_forks(from_fork):
    async with own_issue() as (world, run):
        (session,) = await world.store.sessions.resumable(world.repo, run.name)
        await world.store.sessions.update(
            session.id, read_only=True, throwaway=not from_fork, from_fork=from_fork
        )
        async with attached(world, run) as terminal:
            await terminal.shows(PROMPT)
            refusal = await output_of(terminal, "touch $CHERNABOG_CHECKOUT/new")
            assert ("Read-only file system" in refusal) == from_fork
            assert (await output_of(terminal, "pwd") == run.worktree) != from_fork


async def test_the_program_may_reach_a_host_that_the_repos_config_allows():
    config = {"sandbox": {"hosts": ["docs.invalid"]}}
    async with own_issue(False, config=config) as (world, run):
        reply = await world.ask(session_attach.step_in(run.id))
        assert reply.attachment.hosts == ("docs.invalid",)


async def test_a_workspace_is_no_longer_pristine_once_a_persons_own_tools_open_there(home):
    folder = home.worktree("a/b", "issue-1")
    folder.mkdir(parents=True)
    homes = PrivateHomes(home.private_homes("a/b", "issue-1"))
    homes.begin()
    await make_safe_to_enter(home, "a/b", str(folder))
    assert not homes.is_pristine
