"""Attacks as the log has them, their history and report, and the forecast."""
