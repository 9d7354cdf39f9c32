from functools import partial

import pytest

from tests.support import CODING, GUARDED, OWNER, configure
from tests.support.memory import agent_in, make_repo
from tests.support.transcripts import Transcript, index


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / ".claude/projects"


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "shop")


@pytest.fixture
def new(root, repo):
    """Starts the transcript of a session in the repo."""
    return partial(Transcript, root, repo)


@pytest.fixture
def scan(diary, root):
    return partial(index, diary.home, root)


@pytest.fixture
def agent(diary, folder, repo):
    """A coding agent in the repo, of a diary with secrets."""
    configure(folder, **GUARDED)
    with agent_in(repo, diary.home) as agent:
        yield agent.using(CODING)


@pytest.fixture
def owner(agent):
    return agent.using(OWNER)
