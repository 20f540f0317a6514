"""The Recipes tab."""
