"""A control room whose terminal has gone."""

import os
import pty
import subprocess
import sys

DRAWS_ON = """
import os, signal
from textual.app import App
from chernabog_tui.ui.shell.hangup import ending_on_hangup

class Busy(App):
    def on_mount(self):
        for _ in range(100):
            self.bell()
        os.kill(os.getpid(), signal.SIGHUP)

os.read(int(os.environ["CLOSED"]), 1)
with ending_on_hangup(app := Busy()):
    app.run()
raise SystemExit(app.return_code)
"""


def test_it_ends_however_much_it_still_had_to_draw():
    (ours, theirs), (closed, closing) = pty.openpty(), os.pipe()
    streams = {"stdin": subprocess.DEVNULL, "stderr": theirs, "pass_fds": [closed]}
    env = os.environ | {"CLOSED": str(closed)}
    with subprocess.Popen([sys.executable, "-c", DRAWS_ON], env=env, **streams) as program:
        for descriptor in (ours, theirs, closed, closing):
            os.close(descriptor)
        try:
            assert program.wait(60) == 129
        finally:
            program.kill()
