"""The unofficial web API of Rohlik and its sibling shops. Only `errors` is cheap to import."""
