"""`RemoteWorkspace`: sends each call to a worker, which makes it on a `LocalWorkspace`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, cast

from chernabog_tui.agents.turn import TurnSpec
from chernabog_tui.errors import UserError
from chernabog_tui.fleet.remote import asking
from chernabog_tui.fleet.remote.caller import Caller, Sync
from chernabog_tui.fleet.remote.jobs import while_placed
from chernabog_tui.fleet.remote.link import WorkerLink
from chernabog_tui.fleet.remote.sending import send_folder
from chernabog_tui.fleet.transfer.parcel import Parcel
from chernabog_tui.git.errors import GitError
from chernabog_tui.git.identity import Identity, Sha
from chernabog_tui.sandbox.command import CommandSpec, Exit
from chernabog_tui.sandbox.network.record import HostRecord
from chernabog_tui.sandbox.sandbox import Launch
from chernabog_tui.threads import off_loop
from chernabog_tui.workspace.history import ExportedHistory
from chernabog_tui.workspace.protocol import (
    BaseMerge,
    BegunPick,
    Install,
    M,
    PersonHost,
    Pick,
    PutBack,
    Repair,
    TurnHost,
    Unpushed,
    WorkspaceDiff,
    WorkspaceStatus,
)

OwnEnv = Callable[[], Mapping[str, str]]
"""Gives the variables that a child now gets from this machine. None of them is sent."""


class RemoteWorkspace(ExportedHistory):
    """See `Workspace`. A call raises `WorkspaceLostError` once the item has left the worker."""

    def __init__(self, caller: Caller, hosts: HostRecord, own_env: OwnEnv) -> None:
        self._call = caller
        self._hosts = hosts
        self._own_env = own_env
        self.clone, self.path, self.machine = (
            caller.clone,
            caller.twin.path,
            caller.placement.worker,
        )

    @property
    def _link(self) -> WorkerLink | None:
        return self._call.fleet.links.get(self.machine)

    @property
    def sandboxed(self) -> bool:
        return bool(self._link and self._link.report and self._link.report.sandboxed)

    # Running programs.

    async def run(self, command: CommandSpec) -> Exit:
        fleet, placement = self._call.fleet, self._call.placement

        async def send(link: WorkerLink) -> dict[str, str]:
            repo = placement.repo
            return {str(each): await send_folder(fleet, link, repo, each) for each in command.read}

        shared = await while_placed(fleet, placement, send) if command.read else {}
        hosts = (*command.hosts, *self._hosts.read())
        sent = replace(command, env=self._without_own(command.env), read=(), hosts=hosts)
        sync = Sync.NOTHING if command.is_gate else Sync.CHANGE  # `end_gate` follows a gate
        arguments = {"command": sent, "shared": shared}
        return cast(Exit, await self._call("run", arguments, sync, returns=Exit))

    async def turn(self, turn: TurnSpec, host: TurnHost[M]) -> M:
        hosts = (*turn.hosts, *self._hosts.read())
        sent = replace(turn, env=self._without_own(turn.env), hosts=hosts)
        return await asking.ask(self._call, sent, host)

    async def reserve_conversation(self, turn: TurnSpec) -> str:
        self._only_here()

    def open_conversation(
        self, turn: TurnSpec, host: PersonHost
    ) -> AbstractAsyncContextManager[Launch]:
        self._only_here()

    # Creating and removing.

    async def exists(self) -> bool:
        return bool(await self._call("exists", returns=bool))

    async def open(
        self, branch: str | None, base: str, pushed: str | None, *, afresh: bool
    ) -> str | None:
        arguments = {"branch": branch, "base": base, "pushed": pushed, "afresh": afresh}
        return await self._saving("open", arguments, pushed)

    async def repair(self, branch: str | None) -> Repair | None:
        if done := await self._call("repair", {"branch": branch}, Sync.ALL, returns=Repair | None):
            return Repair(f"On {self.machine}: {done.summary}", await self._if_saved(done.saved))
        return None

    async def rename_branch(self, old_names: Sequence[str], new: str) -> None:
        if any(name != new for name in old_names):
            await self._call("rename_branch", {"old_names": old_names, "new": new}, Sync.CHANGE)

    async def complete_checkout(self) -> None:
        if self.clone.mirrors or self.clone.lfs_objects.exists():
            await self._call("complete_checkout", {}, Sync.ALL)

    async def save_submodules(self) -> dict[str, str]:
        saved = await self._call("save_submodules", {}, Sync.ALL, returns=dict[str, str])
        return {ref: path for ref, path in saved.items() if await self._if_saved(ref)}

    async def sync_refs(self, branch: str | None, base: str) -> None:
        await self._call("sync_refs", {"branch": branch, "base": base}, Sync.CLONE)

    async def clone_from(self, checkout: str) -> None:
        self._only_here()

    async def reset(self, commit: str) -> str | None:
        return await self._saving("reset", {"commit": commit}, commit)

    async def remove(self) -> str | None:
        return await self._saving("remove", {}, None)

    # Reading the work.

    async def head(self) -> str:
        return str(await self._call("head", returns=Sha))

    async def status(self) -> WorkspaceStatus:
        return await self._status("status")

    async def verified_status(self) -> WorkspaceStatus:
        return await self._status("verified_status")

    async def unpushed(self, *, new_since: float) -> Unpushed:
        found = await self._call("unpushed", {"new_since": new_since}, Sync.ALL, returns=Unpushed)
        return cast(Unpushed, found)

    async def diff(self, base_sha: str, head_sha: str | None) -> WorkspaceDiff:
        ends = {"base_sha": base_sha, "head_sha": head_sha}
        found = await self._call(
            "diff", ends, Sync.CLONE, returns=WorkspaceDiff, needs=ends.values()
        )
        return cast(WorkspaceDiff, found)

    # Committing and merging.

    async def commit(self, message: str, identity: Identity, *only: str) -> None:
        arguments = {"message": message, "identity": identity, "only": only}
        await self._call("commit", arguments, Sync.CHANGE)

    async def move_to_copies(self, copies: Mapping[str, str]) -> None:
        await self._call("move_to_copies", {"copies": copies}, Sync.ALL, needs=copies.values())

    async def begin_merge(
        self,
        branch: str | None,
        base: str,
        identity: Identity,
        *,
        restack: bool = False,
        landed: str | None = None,
    ) -> BaseMerge:
        arguments = {"branch": branch, "base": base, "identity": identity}
        more = {"restack": restack, "landed": landed}
        merge: BaseMerge = await self._call(
            "begin_merge", {**arguments, **more}, Sync.ALL, returns=BaseMerge, needs=[landed]
        )
        self._require_hashes(merge.ours, merge.theirs)
        return merge

    async def finish_merge(self, merge: BaseMerge, base: str, identity: Identity) -> str:
        arguments = {"merge": merge, "base": base, "identity": identity}
        return str(await self._call("finish_merge", arguments, Sync.ALL, returns=str))

    async def begin_pick(self, pick: Pick, base: str, identity: Identity) -> BegunPick:
        arguments = {"pick": pick, "base": base, "identity": identity}
        begun: BegunPick = await self._call(
            "begin_pick", arguments, Sync.ALL, returns=BegunPick, needs=_ends_of(pick)
        )
        self._require_hashes(begun.ours)
        return begun

    async def finish_pick(self, pick: Pick, begun: BegunPick, identity: Identity) -> str:
        arguments, needs = {"pick": pick, "begun": begun, "identity": identity}, _ends_of(pick)
        return str(await self._call("finish_pick", arguments, Sync.ALL, returns=str, needs=needs))

    async def export_commits(self) -> str:
        head = str(await self._call("export_commits", {}, Sync.COMMITS, returns=Sha))
        if not await off_loop(self.clone.git.resolve, f"{head}^{{commit}}"):
            raise GitError(f"{self.machine} named the commit {head[:12]}, and didn't send it.")
        return head

    # Files that git doesn't track.

    async def set_aside(self, commit: str, *, repeat: bool = False) -> list[str]:
        arguments = {"commit": commit, "repeat": repeat}
        return list(await self._call("set_aside", arguments, returns=list[str]))

    async def put_back(self) -> PutBack:
        done: PutBack = await self._call("put_back", {}, Sync.CHANGE, returns=PutBack)
        return replace(done, notes=[f"On {self.machine}: {note}" for note in done.notes])

    async def begin_gate(self, commit: str) -> None:
        await self._call("begin_gate", {"commit": commit})

    async def end_gate(self) -> None:
        await self._call("end_gate", {}, Sync.CHANGE)

    async def last_install(self) -> Install | None:
        install: Install | None = await self._call("last_install", returns=Install | None)
        if install:
            self._require_hashes(install.commit)
        return install

    async def begin_install(self, *, afresh: bool) -> None:
        await self._call("begin_install", {"afresh": afresh})

    async def end_install(self, install: Install, *, passed: bool) -> None:
        await self._call("end_install", {"install": install, "passed": passed})

    async def renew_home(self) -> None:
        await self._call("renew_home")

    async def copy_in(self, source: Path, patterns: Sequence[str]) -> None:
        if self._link and not self._link.record.copy_files:
            raise UserError(why_no_copy_files(self.machine))
        files = set[Path]()
        for pattern in patterns:
            if not (found := {path for path in source.glob(pattern) if path.is_file()}):
                raise UserError(f"`copyFiles` names {pattern}, and {source} has no such file.")
            files |= found
        await self._call(
            "copy_in", {"patterns": patterns}, fill=lambda it: it.add_files("files", source, files)
        )

    async def write_ignored(self, folder: str, texts: Mapping[str, str | bytes]) -> None:
        def fill(parcel: Parcel) -> None:
            for number, text in enumerate(texts.values()):
                data = text if isinstance(text, bytes) else text.encode(errors="replace")
                parcel.writestr(f"files/{number}", data)

        await self._call("write_ignored", {"folder": folder, "names": [*texts]}, fill=fill)

    async def delete(self, name: str) -> None:
        await self._call("delete", {"name": name})

    async def _saving(
        self, method: str, arguments: Mapping[str, object], commit: str | None
    ) -> str | None:
        ref = await self._call(method, arguments, Sync.ALL, returns=str | None, needs=[commit])
        return await self._if_saved(ref)

    async def _if_saved(self, ref: str | None) -> str | None:
        return ref if ref and ref in await self._call.refs() else None

    async def _status(self, method: str) -> WorkspaceStatus:
        status: WorkspaceStatus = await self._call(method, returns=WorkspaceStatus)
        self._require_hashes(status.head)
        return status

    def _require_hashes(self, *hashes: str) -> None:
        self._call.checked(tuple[Sha, ...], hashes)

    def _without_own(self, env: Mapping[str, str]) -> dict[str, str]:
        own = self._own_env()
        return {name: value for name, value in env.items() if own.get(name) != value}

    def _only_here(self) -> NoReturn:
        raise UserError(
            f"This needs the item's folder on this machine, and it is on {self.machine}. "
            "Take `remote=True` off the flow."
        )


def _ends_of(pick: Pick) -> tuple[str | None, str]:
    return pick.commits.start, pick.commits.end


def why_no_copy_files(worker: str) -> str:
    return (
        f"{worker} isn't allowed the repo's `copyFiles`. To allow them, run "
        f"`chernabog fleet invite {worker} --copy-files`."
    )
