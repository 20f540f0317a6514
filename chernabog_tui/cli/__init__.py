"""The command line: parse, call, print."""

import shutil
import sys

from chernabog_tui.errors import UserError
from chernabog_tui.text import clean


def main() -> None:
    from chernabog_tui.cli.app import app

    try:
        if not shutil.which("git"):
            raise UserError("git is not on PATH. Install it.")
        app(prog_name="chernabog")
    except UserError as error:
        sys.exit(f"chernabog: {clean(str(error))}")
    except OSError as error:
        sys.exit(f"chernabog: {error}")
