"""The view that shows a diff and asks the user to accept it, for trusting and for updating."""
