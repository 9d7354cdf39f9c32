"""Keeping the memories useful: their quality, near-duplicates, and the tasks that mend them."""
