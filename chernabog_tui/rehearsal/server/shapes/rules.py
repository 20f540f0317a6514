"""Shapes of the rules that a ruleset puts on a branch."""

from collections.abc import Iterator

from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.rules import BranchRules
from chernabog_tui.rehearsal.server.shapes.values import Json


def branch_rules(repo: HostedRepo, name: str) -> list[Json]:
    rules = repo.rules_for(name)
    if rules.classic:
        return []
    ruleset = {"ruleset_source_type": "Repository", "ruleset_source": repo.name, "ruleset_id": 1}
    shapes = [{"type": kind, "parameters": each, **ruleset} for kind, each in _parameters(rules)]
    if rules.signatures:
        shapes.append({"type": "required_signatures", **ruleset})
    return shapes


def _parameters(rules: BranchRules) -> Iterator[tuple[str, Json]]:
    if rules.in_force:
        reviews = {
            "required_approving_review_count": rules.required_approvals,
            "dismiss_stale_reviews_on_push": rules.dismiss_stale,
            "require_code_owner_review": rules.code_owners,
            "require_last_push_approval": rules.last_push_approval,
            "required_review_thread_resolution": rules.resolved_threads,
            "allowed_merge_methods": rules.allowed_methods,
        }
        yield "pull_request", reviews
    if rules.required_checks or rules.up_to_date:
        checks = {
            "required_status_checks": [{"context": name} for name in rules.required_checks],
            "strict_required_status_checks_policy": rules.up_to_date,
        }
        yield "required_status_checks", checks
    if rules.merge_queue:
        queue = {
            "check_response_timeout_minutes": 60,
            "grouping_strategy": "ALLGREEN",
            "max_entries_to_build": 1,
            "max_entries_to_merge": 1,
            "merge_method": rules.allowed_methods[0].upper(),
            "min_entries_to_merge": 1,
            "min_entries_to_merge_wait_minutes": 5,
        }
        yield "merge_queue", queue
