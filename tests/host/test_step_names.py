"""Reading a flow's step names from its source."""

from chernabog_tui.host.recipes.step_names import step_names


def test_names_come_from_calls_blocks_and_their_ids():
    source = """
async def a(run):
    await claim(run)
    await sdk.push(run, tree, id="push-again")
    await author.ask(f"review-{n}", answer=Verdict)
    await run.stage("smoke", id="smoke[1]")
    await run.step(computed, fetch)
    print("no step")
"""
    assert step_names("flows/a.py", source) == {"claim", "push-again", "review-*", "smoke[[]1]"}


def test_a_graphs_names_are_its_nodes():
    assert step_names("flows/a.yaml", "nodes: [{id: plan}, {id: on}]") == {"plan", "on"}


def test_a_chains_names_are_its_steps():
    assert step_names("flows/a.yml", "steps: [{id: outline, skill: s}]") == {"outline"}


def test_nothing_is_known_of_a_file_that_does_not_parse():
    assert step_names("flows/a.py", "def (") is None
