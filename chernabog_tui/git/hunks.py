"""The pattern for the line that starts a hunk of a unified diff."""

import re

HUNK_HEADER = re.compile(
    r"^@@ -(?P<old>\d+)(?:,\d+)? \+(?P<new>\d+)(?:,(?P<new_length>\d+))? @@ ?(?P<heading>.*)",
    re.MULTILINE,
)
"""`old` and `new` are the first line numbers on each side. Git omits a length of 1."""
