"""The diff widget, which every screen uses to show a diff."""
