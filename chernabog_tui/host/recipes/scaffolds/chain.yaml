description: Say here what it does
steps:
- id: explain
  skill: explain-symbol  # `chernabog skills` lists them
  inputs:
    source: target.source
