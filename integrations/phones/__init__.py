"""What phone apps post: a reader for each app, and how their samples add up to days and nights."""
