"""A stand-in for an agent's interactive program, run when a person steps into the scripted agent.

python scripted_chat.py FOLDER
"""

import os
import subprocess
import sys
from pathlib import Path

WELCOME = """
This stands in for an agent's own program, such as Claude Code, on the same conversation.

  any text    is written to {notes} and committed, as a change of yours
  !COMMAND    runs in the worktree, such as !git log --oneline
  /pr TITLE   drafts the pull request, on an issue that you started yourself
  /exit       leaves, as Ctrl+D does
"""
AUTHOR = ("-c", "user.name=maintainer", "-c", "user.email=maintainer@example.com")


def main() -> None:
    session = Path(sys.argv[1], os.environ["CHERNABOG_SESSION"])
    session.with_suffix(".cost").touch()  # tells the scripted agent that the session exists
    history, notes = session.with_suffix(".said"), Path(f"notes/{os.environ['CHERNABOG_ITEM']}.md")
    print(WELCOME.format(notes=notes))
    if history.exists():
        print(f"Earlier in this conversation:\n{history.read_text('utf-8')}")
    if opening := os.environ.get("CHERNABOG_PROMPT"):
        print(f"The agent was told:\n\n{opening.strip()}\n")
    while (line := read()) != "/exit":
        if line.startswith("!"):
            subprocess.call(line[1:], shell=True)
        elif line.startswith("/pr"):
            draft = ("open-pr", f"--title={line.removeprefix('/pr').strip()}")
            subprocess.call([sys.executable, "-P", "-m", "chernabog_tui", *draft])
        elif line:
            append(history, f"> {line}")
            commit(notes, line)


def read() -> str:
    try:
        return input("> ").strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return "/exit"


def append(path: Path, line: str) -> None:
    path.parent.mkdir(exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(line, file=file)


def commit(notes: Path, line: str) -> None:
    append(notes, line)
    subprocess.call(["git", "add", notes])
    options = ("--quiet", "--no-gpg-sign", "--no-verify", "-m", "Add a note")
    if subprocess.call(["git", *AUTHOR, "commit", *options, notes]) == 0:
        print(f"Committed that to {notes}.")


if __name__ == "__main__":
    main()
