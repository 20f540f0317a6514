"""The built-in recipes, listed in recipes.yaml."""
