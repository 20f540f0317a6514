"""A local GitHub: the part of its API that Chernabog uses, with real repositories and real CI."""

from chernabog_tui.rehearsal.server.ci import CI_CHECK
from chernabog_tui.rehearsal.server.faults import Fault
from chernabog_tui.rehearsal.server.gateway import RequestRecord
from chernabog_tui.rehearsal.server.rules import BranchRules
from chernabog_tui.rehearsal.server.server import GitHubServer

__all__ = ["CI_CHECK", "BranchRules", "Fault", "GitHubServer", "RequestRecord"]
