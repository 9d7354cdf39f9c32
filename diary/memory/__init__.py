"""What coding agents have learned: memories, corrections, repo rules and past work."""
