"""The Work tab's right pane, which shows the selected row."""
