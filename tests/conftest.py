import gc
import os
import shutil
import tempfile

import pytest
import tzlocal
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")


from diary.config import DEFAULT_MODEL, SMALL_MODEL  # noqa: E402
from diary.resident import link  # noqa: E402
from diary.startup import open_home  # noqa: E402
from tests import forking, shortcuts  # noqa: E402
from tests.slow import pytest_addoption, pytest_collection_modifyitems, pytest_terminal_summary  # noqa: E402, F401
from tests.support import GUARDED, RECALL, ROOT, Clock, configure, in_process  # noqa: E402
from tests.support.memory import agent_in, make_repo  # noqa: E402
from tests.support.residents import end_resident  # noqa: E402

# scripts/test-agents runs these, with no network.
collect_ignore = ["real_agents"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

REAL_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("RECALL_")}
# These would lead a test to real settings, transcripts or programs.
THE_DEVELOPERS_OWN = ("RECALL_", "ROHLIK_", "CLAUDE_", "CODEX_", "COPILOT_", "XDG_", "EDITOR", "VISUAL", "HF_HOME")

shortcuts.take()


def pytest_collection_finish():
    """Spares the collector from walking every imported module again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The Recall home of this test, in a scratch HOME, on a machine in Prague that cannot download the model."""
    for name in [name for name in os.environ if name.startswith(THE_DEVELOPERS_OWN)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "recall"))
    monkeypatch.setenv("TZ", "Europe/Prague")
    # A fixture of a wider scope runs before this one, and tzlocal keeps the first zone that it finds.
    tzlocal.reload_localzone()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    # A command run in this process would leave a daily backup running whenever a test's clock has moved on.
    monkeypatch.setattr("diary.backup.daily.start_if_due", lambda home: None)
    monkeypatch.setattr("diary.server.client_documents.look_up", no_addresses)
    yield tmp_path / "recall"
    for lock in tmp_path.glob(f"*/{link.LOCK}"):
        end_resident(lock.parent)


@pytest.fixture(autouse=True)
def quick_first_start(request, monkeypatch):
    """The store's own tests, and every other process, run the migrations for each new database."""
    if request.path.parent.name != "store":
        monkeypatch.setattr("diary.store.opening._migrate", shortcuts.migrate_or_copy)


async def no_addresses(_host):
    """Keeps a client_id that a test makes up from being looked up."""
    return []


@pytest.fixture(scope="session")
def model_folder():
    """The small English model, which keeps the suite quick."""
    return downloaded(SMALL_MODEL)


@pytest.fixture(scope="session")
def default_model_folder():
    return downloaded(DEFAULT_MODEL)


def downloaded(name):
    """A real model, which Recall itself downloads into the checkout the first time."""
    cached = ROOT / ".cache" / name.partition("/")[2]
    with tempfile.TemporaryDirectory() as scratch:
        configure(ROOT / scratch, modelName=name, modelPath=str(cached), timezone="UTC")
        done = forking.run([RECALL, "reindex"], "", REAL_ENVIRONMENT | {"HOME": scratch, "RECALL_HOME": scratch}, 280)
    assert done.returncode == 0, done.stderr
    return cached


@pytest.fixture
def with_model(folder, model_folder):
    """Ask for this before `diary` or `guarded` to search by meaning too."""
    configure(folder, modelPath=str(model_folder))


@pytest.fixture
def with_default_model(folder, default_model_folder):
    """The same, for tests about languages."""
    configure(folder, modelPath=str(default_model_folder))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Migrated once, as if on a machine in Prague."""
    made = tmp_path_factory.mktemp("empty")
    configure(made, timezone="Europe/Prague")
    open_home(made, Clock()).close()
    return made / "recall.db"


@pytest.fixture
def migrated(folder, empty_database):
    """Puts a copy of it in the folder, unless a database is there already."""
    if not (folder / "recall.db").exists():
        folder.mkdir(exist_ok=True)
        shutil.copy(empty_database, folder)


@pytest.fixture
def diary(folder, clock, migrated):
    """A client of a diary without secrets."""
    with in_process(folder, clock) as session:
        session.home.search.model()
        yield session


@pytest.fixture
def guarded(folder, diary):
    """The same, with the secrets OWNER, CODING, ORCHARD and MEADOW."""
    configure(folder, **GUARDED)
    return diary


@pytest.fixture
def original(folder):
    """A home folder of the original Recall, not yet opened."""
    shutil.copytree(ROOT / "tests/fixtures/original", folder, ignore=shutil.ignore_patterns("*.md"))
    return folder


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID", raising=False)
    return make_repo(tmp_path / "shop")


@pytest.fixture
def agent(diary, repo):
    """A client that started its server in the repo."""
    with agent_in(repo, diary.home) as agent:
        yield agent
