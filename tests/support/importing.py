"""Runs commands in this process, which is quick, and makes the files that they import."""

import json
import zipfile

from typer.testing import CliRunner

from diary.cli.app import app
from diary.errors import RecallError


def command(*arguments):
    """Its output. A refusal is raised as the `RecallError` that the installed command would print."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def imported(path, *flags):
    """The report."""
    return json.loads(command("import", path, *flags, "--json"))


def refusal(*arguments):
    try:
        output = command(*arguments)
    except RecallError as error:
        return str(error)
    raise AssertionError(f"It was accepted: {output}")


def counts(report):
    return report["added"], report["present"], report["skipped"]


def exported(kind, *flags):
    """The diary's lines of this type, such as entry, measured or log."""
    lines = map(json.loads, command("export", "-", *flags).splitlines())
    return [line for line in lines if line["type"] == kind]


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
