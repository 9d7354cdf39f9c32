"""Clients of the outside world. Nothing here imports from `diary`."""
