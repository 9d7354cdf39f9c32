"""What a feature needs to declare a kind of record. `diary/records.py` lists the kinds."""
