"""Past coding work: what Claude Code's transcripts say, kept after it has deleted them."""
