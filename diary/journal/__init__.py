"""Entries, their revisions and ages, and the calendar."""
