"""The graph that `recipes new` and the editor start from."""

import json

_GRAPH = """\
cairnVersion: 1
name: {name}
description: Say here what it does
context: project
nodes:
- id: start
  type: trigger
  position: 200@40
  config:
    triggerType: manual
- id: recent
  type: action
  position: 200@160
  config:
    command: git log --oneline -3
edges:
- {{from: start@control-out, to: recent@control-in, type: control}}
"""


def scaffold(name: str) -> str:
    return _GRAPH.format(name=json.dumps(name, ensure_ascii=False))
