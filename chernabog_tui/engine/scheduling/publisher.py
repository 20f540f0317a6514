"""Shows viewers the items that the engine has to do with."""

from collections.abc import Collection

from chernabog_tui.engine.flow import View
from chernabog_tui.engine.repo_runtime import Station
from chernabog_tui.github.model import Issue, Pull
from chernabog_tui.store.views.snapshots import CheckView, ItemView


class Publisher:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._published: dict[int, ItemView] = {}

    async def publish(self, view: View, numbers: Collection[int]) -> None:
        self._station.view = view
        items = (view.facts.items[number] for number in numbers if number in view.facts.items)
        views = {item.number: self._view_of(view, item) for item in items}
        changed = [each for number, each in views.items() if self._published.get(number) != each]
        if changed:
            store = self._station.shared.store
            async with store.transaction():
                for each in changed:
                    await store.board.publish_item(each)
        self._published = views

    def _view_of(self, view: View, item: Issue | Pull) -> ItemView:
        policy = self._station.shared.policy
        shown = ItemView(
            repo=self._station.name,
            number=item.number,
            title=item.title,
            body=item.body,
            author=item.author,
            url=item.url,
            state="open" if item.is_open else "closed",
            labels=item.labels,
            claim=policy.work_for(item).claim or "",
        )
        if isinstance(item, Issue):
            return shown
        checks = tuple(
            CheckView(name=check.name, state=check.state, summary=check.summary, url=check.url)
            for check in view.details(item.number).checks.results
        )
        reviews = policy.reviews(view, item)
        state = "merged" if item.merged else shown.state
        return shown.model_copy(
            update={"is_pull": True, "state": state, "checks": checks, "reviews": reviews}
        )
