"""Installs, copies and updates recipe packages. A package is read as data, and never imported."""
