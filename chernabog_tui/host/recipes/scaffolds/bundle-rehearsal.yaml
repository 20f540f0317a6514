# Runs the actions of `$recipe` once, in a home of its own.
given:
  recipesFrom: ..
  personas: {maintainer: [$recipe]}
runs:
  - {recipe: $recipe}
expect:
  runs: {$recipe: done}
