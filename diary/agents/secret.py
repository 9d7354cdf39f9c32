"""The secret that hooks act with."""

import os

FILE = "~/.recall-secret"


def own_secret() -> str:
    """Empty if there is none."""
    return exported_secret() or saved_secret()


def exported_secret() -> str:
    return os.environ.get("RECALL_SECRET", "").strip()


def saved_secret() -> str:
    try:
        # Importing pathlib would take longer than the rest of the hook.
        with open(os.path.expanduser(FILE), "rb") as file:  # noqa: PTH111, PTH123
            return file.read().decode().lstrip("\ufeff").strip()
    except (OSError, UnicodeDecodeError):
        return ""
