"""Small exports of health apps, and what the diary holds after an import."""

import json

from tests.support.importing import command, exported, imported


def written(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder


def import_text(folder, name, content, *flags):
    return imported(written(folder, {name: content}) / name, *flags)


def figures():
    """By day."""
    days = {line["day"]: {k: v for k, v in line["values"].items() if v is not None} for line in exported("measured")}
    return {day: values for day, values in days.items() if values}


def logged(kind):
    return [line for line in exported("log") if line["kind"] == kind and not line.get("removed_at")]


def spans(kind):
    return sorted(((line["day"], line.get("until")) for line in logged(kind)), key=str)


def shown(query):
    return command("health", "show", query)


def reasons(report):
    return [f"{problem['place']}: {problem['reason']}" for problem in report["problems"]]


def remarks(report):
    return "\n".join(report["warnings"])
