"""Faults and load, put to the installed command: `scripts/stress`."""
