"""Runs as asyncio tasks: launching, halting and ending them. Private to the engine."""
