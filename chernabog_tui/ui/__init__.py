"""The control room, which is the terminal screen.

It reads the store and appends commands to it. Imports point down through `app`, `shell`, `screens`,
`widgets` and `core`.
"""
