"""Runs flows so that they survive restarts. The engine knows no recipe, label or prompt.

From the bottom up: `runs/` is what a flow sees of its run, `execution/` runs each flow as a task,
`people/` handles what a person does to a run, and `scheduling/` decides what starts. `engine.py`
holds the main loop.
"""
