"""Wiring Recall into agents' own files, running it as a service, and checking that all of it works."""
