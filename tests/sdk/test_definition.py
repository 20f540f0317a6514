"""Which items a flow may be started on by hand."""

from chernabog_tui.sdk import Run, flow
from tests.support.facts import a_pull


def test_a_flow_with_a_trigger_needs_an_item_unless_it_is_annotated_to_take_none():
    @flow(trigger=lambda repo: [])
    async def plain(run): ...

    @flow(trigger=lambda repo: [])
    async def sweep(run: Run[None]): ...

    assert "Give it `--item N`" in plain.refusal(None)
    assert (plain.refusal(a_pull(7)), sweep.refusal(None)) == ("", "")
    assert "Leave out `--item`" in sweep.refusal(a_pull(7))
