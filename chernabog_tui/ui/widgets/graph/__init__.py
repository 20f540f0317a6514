"""The graph widget, which draws plans, epics, graph runs and the editor's graph.

`layout` places the boxes and lines, using `layers`, `edge_bundles`, `order`, `columns` and `tracks`
in that order. `paint` turns a layout into characters, and `canvas` shows them.
"""
