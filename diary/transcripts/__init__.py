"""Past coding work: what Claude Code's and Codex's transcripts say, kept after they are deleted."""
