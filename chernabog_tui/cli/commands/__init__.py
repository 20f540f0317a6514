"""One module for each group of commands.

`--help` and shell completion import all of these modules. So a command imports anything slow
(GitHub's client, the SDK, Jinja, the screen) inside its own function.
"""
