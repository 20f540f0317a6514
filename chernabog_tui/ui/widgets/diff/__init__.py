"""The one way a diff is shown."""
