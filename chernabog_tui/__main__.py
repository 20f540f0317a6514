"""`python -m chernabog_tui` is `chernabog`."""

from chernabog_tui.cli import main

main()
