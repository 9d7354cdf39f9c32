class FormatError(Exception):
    """A file, or a value in it, cannot be read. The message is for people: it names the cause and the remedy."""


class Question(Exception):
    """Only the user can say how to read the file. It stops the import, and the message says how to settle it."""


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")
