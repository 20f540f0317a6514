"""What `recipes new` can create. The command's help lists these without importing the SDK."""

from enum import StrEnum


class ScaffoldKind(StrEnum):
    FLOW = "flow"
    GRAPH = "graph"
    CHAIN = "chain"
    BUNDLE = "bundle"
    PACKAGE = "package"
