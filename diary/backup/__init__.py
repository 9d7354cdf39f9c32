"""Backups: taking one, packing it for another machine, and bringing it back."""
