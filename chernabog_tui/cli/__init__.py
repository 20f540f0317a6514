"""The command line: parse, call, print."""

import os
import shutil
import sqlite3
import sys
from io import TextIOWrapper

from chernabog_tui.errors import UserError
from chernabog_tui.text import clean


def main() -> None:
    from chernabog_tui.cli.app import app

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has ✓
    try:
        if not shutil.which("git"):
            raise UserError("git is not on PATH. Install it.")
        arguments = [os.fsencode(each).decode(errors="replace") for each in sys.argv[1:]]
        app(arguments, prog_name="chernabog")
    except UserError as error:
        sys.exit(f"chernabog: {clean(str(error))}")
    except sqlite3.Error as error:
        sys.exit(f"chernabog: The store failed: {error}. Check the disk, then try again.")
    except OSError as error:
        sys.exit(f"chernabog: {error}")
