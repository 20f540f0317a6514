"""The Skills tab, and the wizard that starts an execution."""
