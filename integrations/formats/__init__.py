"""Readers of other programs' export files."""
