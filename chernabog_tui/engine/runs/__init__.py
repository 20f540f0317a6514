"""What a flow and its blocks see of a run: its context, journal, claim, waits and endings."""
