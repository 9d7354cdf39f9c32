import subprocess
import sys
from importlib.util import find_spec

LIBRARIES = "apprise cryptography.fernet jinja2 numpy onnxruntime pyotp requests segno".split()
FEATURES = "diary.memory.capture.statements diary.memory.cues diary.memory.keeping diary.kinds.kind".split()
CLIENTS = "integrations.retrying integrations.rohlik.shapes".split()


def test_a_stdio_server_starts_without_what_its_handshake_does_not_need():
    program = "import sys, diary.cli.app, diary.mcp_tools.stdio; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    heavy = LIBRARIES + FEATURES + CLIENTS
    assert all(map(find_spec, heavy)) and "diary.mcp_tools.catalog" in loaded
    assert not set(heavy) & set(loaded)
    assert [name for name in loaded if name.startswith("diary.health.")] == []
