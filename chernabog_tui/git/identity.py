"""The name and address under which a commit is made."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Identity:
    """A commit's author and committer."""

    name: str
    email: str

    @property
    def env(self) -> dict[str, str]:
        """The environment variables that make git commit under this identity."""
        return {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", self.name), ("EMAIL", self.email))
        }


ENGINE = Identity("Chernabog", "chernabog@localhost")
"""For the engine's own commits, such as claims and saved work."""
