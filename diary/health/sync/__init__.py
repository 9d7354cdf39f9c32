"""Where measured days come from: the `sources`, the hourly job that fetches them, and the exchange with a server."""
