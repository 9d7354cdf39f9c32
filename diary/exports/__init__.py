"""Taking data out. Every export holds what its caller may see, and no more."""
