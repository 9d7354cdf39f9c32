"""Makes small exports of diary apps, and reads back what their import stored."""

import json

from tests.support.importing import exported


def saved(folder, files):
    """Anything but text and bytes is saved as JSON. Returns the folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def file(folder, name, content):
    return saved(folder, {name: content}) / name


def entries():
    return sorted(exported("entry"), key=lambda entry: (entry["date"], entry["content"]))


def written():
    """Each entry's local time and text."""
    return [(entry["date"][:16], entry["content"]) for entry in entries()]


def days():
    return [entry["date"][:10] for entry in entries()]


def attached(entry):
    return [attachment["name"] for attachment in entry["attachments"]]


def problems(report):
    return {problem["place"]: problem["reason"] for problem in report["problems"]}


def warnings(report):
    return "\n".join(report["warnings"])
