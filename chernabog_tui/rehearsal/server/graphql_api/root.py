"""The fields of `Query` and `Mutation`, for one caller."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from graphql import GraphQLResolveInfo

from chernabog_tui.rehearsal.server import queue_worker
from chernabog_tui.rehearsal.server.graphql_api import nodes
from chernabog_tui.rehearsal.server.graphql_api.nodes import FieldError
from chernabog_tui.rehearsal.server.merge_queue import Removal
from chernabog_tui.rehearsal.server.records import PullRecord
from chernabog_tui.rehearsal.server.refusal import forbidden
from chernabog_tui.rehearsal.server.repository import HostedRepo
from chernabog_tui.rehearsal.server.shapes.pulls import pull_node_id
from chernabog_tui.rehearsal.server.shapes.values import Json
from chernabog_tui.rehearsal.server.site import Account


@dataclass(frozen=True)
class Root:
    repos: Mapping[str, HostedRepo]
    user: Account

    def fields(self) -> Json:
        return {
            "repository": self._repository,
            "node": self._node,
            "resolveReviewThread": partial(self._set_resolver, self.user),
            "unresolveReviewThread": partial(self._set_resolver, None),
            "enqueuePullRequest": self._enqueue,
            "dequeuePullRequest": self._dequeue,
        }

    def _repository(self, _: GraphQLResolveInfo[None], owner: str, name: str) -> Json:
        if repo := self.repos.get(f"{owner}/{name}".lower()):
            return nodes.repository(repo)
        message = f"Could not resolve to a Repository with the name '{owner}/{name}'."
        raise FieldError("NOT_FOUND", message)

    def _node(self, _: GraphQLResolveInfo[None], id: str) -> Json:
        for repo, pull in self._pulls():
            if pull_node_id(pull) == id:
                return nodes.pull_request(repo, pull)
            for thread in pull.submitted_threads:
                if nodes.thread_node_id(thread) == id:
                    return nodes.review_thread(repo, pull, thread)
        raise _unknown_node(id)

    def _set_resolver(
        self, resolver: Account | None, _: GraphQLResolveInfo[None], input: Json
    ) -> Json:
        """Resolve or unresolve a thread. The pull request's `updated_at` doesn't change."""
        for repo, pull in self._pulls():
            for thread in pull.submitted_threads:
                if nodes.thread_node_id(thread) == input["threadId"]:
                    self._require_writer()
                    thread.resolved_by = resolver
                    return _payload(input, thread=nodes.review_thread(repo, pull, thread))
        raise _unknown_node(input["threadId"])

    def _enqueue(self, _: GraphQLResolveInfo[None], input: Json) -> Json:
        repo, pull = self._pull(input["pullRequestId"])
        self._require_writer()
        if problem := queue_worker.why_not_admitted(repo, pull, input.get("expectedHeadOid")):
            raise FieldError("UNPROCESSABLE", problem)
        entry = queue_worker.enqueue(repo, pull, self.user)
        return _payload(input, mergeQueueEntry=nodes.queue_entry(repo, entry))

    def _dequeue(self, _: GraphQLResolveInfo[None], input: Json) -> Json:
        repo, pull = self._pull(input["id"])
        self._require_writer()
        if not (entry := repo.queue.entries.get(pull)):
            raise FieldError("UNPROCESSABLE", "Pull request is not in the queue")
        shape = nodes.queue_entry(repo, entry)
        repo.queue.remove(pull, Removal.MANUAL, self.user)
        return _payload(input, mergeQueueEntry=shape)

    def _pulls(self) -> Iterator[tuple[HostedRepo, PullRecord]]:
        return ((repo, pull) for repo in self.repos.values() for pull in repo.tracker.pulls())

    def _pull(self, node_id: str) -> tuple[HostedRepo, PullRecord]:
        for repo, pull in self._pulls():
            if pull_node_id(pull) == node_id:
                return repo, pull
        raise _unknown_node(node_id)

    def _require_writer(self) -> None:
        if not self.user.can_write:
            raise FieldError("FORBIDDEN", str(forbidden(app=self.user.is_bot)))


def _payload(input: Json, **fields: Json) -> Json:
    return {"clientMutationId": input.get("clientMutationId"), **fields}


def _unknown_node(node_id: str) -> FieldError:
    message = f"Could not resolve to a node with the global id of '{node_id}'"
    return FieldError("NOT_FOUND", message)
