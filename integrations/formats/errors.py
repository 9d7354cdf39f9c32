class FormatError(Exception):
    """A file, or a value in it, cannot be read. The message is for people: it names the cause and the remedy."""


class Question(Exception):
    """The file could be read in two ways. It stops the import, and the message names the flag that settles it."""


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")
