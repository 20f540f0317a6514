recipes:
  implement:
    description: Takes the oldest queued issue to a green pull request
    flow: flows/implement.py
    prompts: [prompts/implement.md]
    docs: docs/recipes.md#implement
    requires: [land]
  review:
    description: Reviews a pull request when asked, and merges it if it is to ship
    flow: flows/review.py
    prompts: [prompts/review.md]
    docs: docs/recipes.md#review
  land:
    description: Sees an open pull request through CI, review and merge
    flow: flows/land.py
    docs: docs/recipes.md#land
