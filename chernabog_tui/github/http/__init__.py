"""Sends requests to GitHub: tokens, ETags, retries and rate limits."""
