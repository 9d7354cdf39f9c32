import subprocess

import pytest

from diary.memory.workspace import Workspace, locate, normalise


def git(folder, *arguments):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


def repo(folder, remote=None):
    folder.mkdir()
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


@pytest.mark.parametrize(
    "remote",
    [
        "git@github.com:Acme/shop.git",
        "https://github.com/acme/shop",
        "https://me:p@ss/word@GitHub.com/acme/shop.git/",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "https://github.com/acme/shop.git?token=abc",
    ],
)
def test_the_forms_of_a_remote_agree(remote):
    assert normalise(remote) == "github.com/acme/shop"


@pytest.mark.parametrize("remote", ["/srv/shop.git", "../shop", "file:///srv/shop", "C:\\shop", ""])
def test_a_local_remote_gives_no_name(remote):
    assert normalise(remote) == ""


@pytest.mark.parametrize("remote", ["git@example.com:acme/shop.git", None])
def test_subfolders_and_worktrees_share_the_name(tmp_path, remote):
    main = repo(tmp_path / "shop", remote)
    (main / "src").mkdir()
    git(main, "worktree", "add", tmp_path / "other")
    name = "example.com/acme/shop" if remote else str(main)
    assert locate(main / "src") == Workspace(name, main)
    assert locate(tmp_path / "other") == Workspace(name, tmp_path / "other")


def test_a_submodule_is_its_own_workspace(tmp_path):
    main = repo(tmp_path / "shop", "git@example.com:acme/shop.git")
    git(main, "submodule", "add", repo(tmp_path / "lib"), "lib")
    git(main / "lib", "remote", "set-url", "origin", "https://example.com/acme/lib")
    assert locate(main / "lib") == Workspace("example.com/acme/lib", main / "lib")


def test_any_other_folder_is_named_by_its_path(tmp_path):
    (tmp_path / ".git").write_bytes(b"\xff\0 broken")
    assert locate(tmp_path / "gone") == Workspace(str(tmp_path / "gone"), tmp_path / "gone")
