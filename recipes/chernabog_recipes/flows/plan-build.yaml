cairnVersion: 1
name: Plan and build
description: Plan an issue, wait for your approval, then build it and open a pull request
trigger: issue
context: issue

nodes:
- id: issue
  type: trigger
  name: Issue
  position: 200@40
  config:
    triggerType: issue
    # Add `label: plan-build` to start on a label, as well as by hand.

- id: plan
  type: agent
  name: Plan
  position: 200@160
  config:
    agent: planner
    outputSchema:
      name: submit_plan
      description: Submit the plan for a maintainer's approval.
      fields:
      - {name: summary, type: string, description: "What changes for the user, in a sentence or two."}
      - {name: steps, type: "string[]", description: "The changes in order, each with its tests."}
      - {name: files, type: "string[]", description: The files that will change.}
      - {name: assumptions, type: "string[]", description: What the issue left open., required: false}
    checkpoint: {checkpointType: approval}

- id: build
  type: agent
  name: Build
  position: 200@280
  config:
    agent: build

- id: open
  type: action
  name: Pull request
  position: 200@400
  config:
    action: create_pr

edges:
- {from: issue@control-out, to: plan@control-in, type: control}
- {from: issue@context-out, to: plan@context-in, type: context}
- {from: plan@approve-out, to: build@control-in, type: control}
- {from: plan@context-out, to: build@context-in, type: context}
- {from: build@control-out, to: open@control-in, type: control}
- {from: build@context-out, to: open@context-in, type: context}
