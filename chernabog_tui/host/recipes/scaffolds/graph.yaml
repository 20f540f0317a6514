cairnVersion: 1
name: $recipe
description: Has an agent size up each issue labelled $recipe, and prints what it says

nodes:
- id: labelled
  type: trigger
  config: {triggerType: issue, label: $recipe}
- id: size-up
  type: agent
  config:
    agent: planner
    outputSchema:
      fields: [{name: summary, type: string}]
- id: print
  type: action
  config: {command: cat}  # its inputs come as JSON on stdin

edges:
- {from: labelled@control-out, to: size-up@control-in, type: control}
- {from: labelled@context-out, to: size-up@context-in, type: context}
- {from: size-up@control-out, to: print@control-in, type: control}
- {from: size-up@context-out, to: print@context-in, type: context}
