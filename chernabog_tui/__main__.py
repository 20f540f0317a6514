"""`python -m chernabog_tui` is `chernabog`."""

from chernabog_tui.cli.main import main

main()
