"""Daily encrypted copies of a whole home, in a folder that the owner syncs or mounts."""
