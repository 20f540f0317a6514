recipes:
  $recipe:
    description: Looks into a labelled issue, and comments on it
    flow: flows/$function.py
    prompts: [prompts/$recipe.md]
