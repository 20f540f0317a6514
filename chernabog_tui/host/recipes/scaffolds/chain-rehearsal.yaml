# Plays `$recipe` on one symbol, with this script in place of an agent.
given:
  recipesFrom: ..
  personas: {maintainer: [$recipe]}
  files: {app.py: "def double(n):\n    return 2 * n\n"}
runs:
  - {recipe: $recipe, symbols: ["app.py:double"]}
agent:
  explain:
    - do: [answer: {text: "It returns twice its argument, and has no side effect.", risk: low}]
  explain/judge:
    - do:
        - answer:
            q1: {pass: true, evidence: It multiplies by 2.}
            q2: {pass: true, evidence: It says what it is for.}
expect:
  runs: {$recipe: done}
