"""What the memories are about: their topics, and the graph of what they name."""
