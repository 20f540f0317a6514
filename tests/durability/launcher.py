"""`chernabog daemon` in a process that is rigged, from outside the product, to meet a mishap."""

import os
import re
import resource
import signal
import sys
from collections import Counter
from contextvars import ContextVar, copy_context
from functools import partial, wraps

from chernabog_tui.cli.main import main
from chernabog_tui.engine.execution import launcher
from chernabog_tui.engine.runs.journal import Journal
from chernabog_tui.git.clone import Clone
from chernabog_tui.github.http.connection import Connection
from chernabog_tui.store.steps import Steps

NONCE = re.compile(r"\b[0-9a-f]{16}\b")
RUN = ContextVar("run", default="engine")


def _describe_write(_, request):
    path = "/graphql" if request.graphql else request.path  # its URL has the server's port
    return request.writes and f"sent {request.method} {path}"


class Tripwire:
    """Writes down each point that the engine passes, and kills the process at the fatal ones.

    A point reads `<claim> <recipe>: <what happened> #<occurrence>`.
    """

    def __init__(self, trail, fatal):
        self._trail, self._fatal = trail, fatal
        self._seen = Counter()

    def lay(self):
        self._trail.touch()
        self._seen.update(line.rpartition(" #")[0] for line in self._trail.read_text().splitlines())
        drive, call, over_network = launcher.drive, Clone._call, Clone._over_network

        async def driving(run):
            RUN.set(f"{run.name} {run.record.recipe}")
            await drive(run)

        # Below `push` and `swap`, so that the clone has not yet noted what it sent.
        def calling(clone, command, *arguments):
            output = call(clone, command, *arguments)
            if command == "push":
                source, _, ref = arguments[-1].partition(":")
                self._pass(f"{'pushed' if source else 'deleted'} {ref}")
            return output

        def in_this_run(clone, work):
            return over_network(clone, partial(copy_context().run, work))

        launcher.drive, Clone._call, Clone._over_network = driving, calling, in_this_run
        # After the commit of a new step's row. The last argument is the row of an earlier try.
        self._after(Journal, "_begin", lambda step, *given: not given[-1] and f"began {step.name}")
        self._after(Steps, "update", lambda s, *_: s.state.finished and f"journaled {s.name}")
        self._after(Connection, "_send", _describe_write)

    def _after(self, owner, name, describe):
        method = getattr(owner, name)

        @wraps(method)
        async def watched(instance, *arguments, **named):
            result = await method(instance, *arguments, **named)
            if event := describe(result, *arguments):
                self._pass(event)
            return result

        setattr(owner, name, watched)

    def _pass(self, event):
        name = f"{RUN.get()}: {NONCE.sub('*', event)}"
        self._seen[name] += 1
        point = f"{name} #{self._seen[name]}"
        with self._trail.open("a") as trail:
            print(point, file=trail)
        if point in self._fatal:
            os.kill(os.getpid(), signal.SIGKILL)


def launch(arguments, environ, output, tripwire=None, file_limit=None):
    """Be `chernabog ARGUMENTS`. No file can be written past `file_limit` bytes."""
    os.environ.clear()
    os.environ.update(environ)
    os.chdir(environ["HOME"])
    for stream in (1, 2):
        os.dup2(output.fileno(), stream)
    sys.stdout = sys.stderr = os.fdopen(1, "w", buffering=1)
    if tripwire:
        tripwire.lay()
    if file_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, resource.RLIM_INFINITY))
    sys.argv = ["chernabog", *arguments]
    main()
