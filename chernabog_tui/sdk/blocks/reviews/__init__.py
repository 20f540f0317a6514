"""Blocks that ask for reviews, give them and answer them."""
