"""Bringing records in, and taking an import back."""
