"""Answers as text, which the tools, the commands and the hooks share."""

HEADING = "# Recall memory: what earlier sessions learned"
"""Every context pack starts with this, so that one can be recognised in a transcript."""

# Both the server's instructions for a coding agent and the block in its rules file.
GUIDANCE = """Recall keeps what you learn from one session to the next.

- If no notes from Recall came with this session, begin with `memory_search` action=compile.
- Before work in an area that is new to you, or when a convention is unclear, call `memory_search` with the topic.
- When the user sets a rule that is meant to last, call `memory` action=correct, in words that stand alone.
- Save a decision, or a fact that was hard to find, with `memory`.
- Do not save secrets, one-off orders, passing details, or what the repository already says."""
