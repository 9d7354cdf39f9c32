import pytest

from tests.support.memory import agent_in, make_repo


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_SESSION_ID", raising=False)
    return make_repo(tmp_path / "shop")


@pytest.fixture
def agent(diary, repo):
    """A client that started its server in the repo."""
    with agent_in(repo, diary.home) as agent:
        yield agent
