"""Reads dates and times in English and Czech: from an argument, which is one, and from a question, which may name one.

A diary looks back, so a weekday or a date without a year means the latest, unless it is read `ahead`, as for a plan.
"""
