# Plays `$recipe` against a local GitHub, with this script in place of an agent.
given:
$recipes  personas: {maintainer: [$recipe]}
  issues:
    - {title: The export drops its last row, labels: [$recipe]}
agent:
  $asking:
    - do: [answer: {summary: The loop stops one row early.}]
expect:
  steps: {1: [$asking, $last]}
