"""What an agent is told: context packs, and the agent sessions that get them."""
