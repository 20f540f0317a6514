"""Polls GitHub to keep a repo's facts current, using as little quota as possible."""
