"""Plans, and the tasks of an epic."""
