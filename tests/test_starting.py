"""What a start loads. Its speed is measured in the benchmarks."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from diary.cli.app import COMMANDS
from tests.support import recall

pytestmark = pytest.mark.slow

HEAVY = set("apprise cryptography.fernet icalendar jinja2 numpy onnxruntime pyotp requests segno yaml".split())


def loaded_by(program):
    program = f"import sys\ntry:\n    {program}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_a_stdio_server_starts_without_what_its_handshake_does_not_need():
    loaded = loaded_by("import diary.cli.app, diary.cli.serve, diary.mcp_tools.stdio")
    assert all(map(find_spec, HEAVY)) and "diary.mcp_tools.catalog" in loaded
    assert (HEAVY | {"integrations.rohlik.shapes", "diary.kinds.kind"}) & loaded == set()


@pytest.mark.parametrize(
    ("words", "modules"), [(["--help"], set()), (["write", "Hello"], {"diary.cli.entries"})], ids=["help", "write"]
)
def test_a_command_loads_no_other_and_no_heavy_library(migrated, words, modules):
    loaded = loaded_by(f"from diary.cli.app import app; app({words})")
    assert {f"diary.cli.{target.partition(':')[0]}" for target, _ in COMMANDS.values()} & loaded == modules
    assert (HEAVY | {"mcp", "diary.kinds.kind"}) & loaded == set()


def test_the_help_lists_every_command_and_a_typo_gets_a_suggestion():
    listed = recall("--help").stdout.partition("Commands:\n")[2]
    assert [line.split()[0] for line in listed.splitlines()] == list(COMMANDS)
    assert "Did you mean 'write'" in recall("wrte", fails=True).stderr
