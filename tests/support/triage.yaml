cairnVersion: 1
name: Triage
description: Plans a large issue first, and builds a small one at once
trigger: issue
context: issue
nodes:
- {id: start, type: trigger, name: Issue, position: 200@40, config: {triggerType: issue}}
- id: house-rules
  type: context
  name: House rules
  position: 420@300
  config:
    content: Write {{ no }} café code.
- id: size
  type: condition
  name: Size
  position: 200@160
  config:
    question: Is this big enough to want a plan?
    ports: [small, large]
    defaultPort: large
- id: plan
  type: agent
  name: Plan
  position: 40@300
  config:
    agent: planner
    outputSchema:
      name: submit_plan
      fields:
      - {name: summary, type: string}
      - {name: files, type: "string[]"}
    checkpoint: {checkpointType: approval}
- id: build
  type: agent
  name: Build
  position: 200@440
  config:
    agent: build
    checkpoint: {checkpointType: programmatic, command: sh check.sh}
- {id: open, type: action, name: Pull request, position: 200@580, config: {action: create_pr}}
edges:
- {from: start@control-out, to: size@control-in, type: control}
- {from: start@context-out, to: size@context-in, type: context}
- {from: start@context-out, to: plan@context-in, type: context}
- {from: start@context-out, to: build@context-in, type: context}
- {from: size@large, to: plan@control-in, type: control}
- {from: size@small, to: build@control-in, type: control}
- {from: plan@approve-out, to: build@control-in, type: control}
- {from: plan@context-out, to: build@context-in, type: context}
- {from: house-rules@context-out, to: build@context-in, type: context}
- {from: build@control-out, to: open@control-in, type: control}
- {from: build@context-out, to: open@context-in, type: context}
