"""The one drawing of a graph: plans, epics, graph runs and the editor all show on it."""
