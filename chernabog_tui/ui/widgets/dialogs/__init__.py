"""Dialogs that open over the main screen: confirmations, forms, pickers and help."""
