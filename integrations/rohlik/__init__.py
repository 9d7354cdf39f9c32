"""The unofficial web API of Rohlik and its sibling shops. Only `errors` and `login` are cheap to import."""
