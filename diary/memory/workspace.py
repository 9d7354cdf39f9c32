"""Which workspace a folder belongs to. Git's files are read directly, because a hook has no time to run git."""

import os
import re
from pathlib import Path
from typing import NamedTuple

_MOST_BYTES = 256 * 1024
# Hosts that serve the same repositories over ssh under another name.
_SAME_HOST = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "ssh.dev.azure.com": "dev.azure.com"}


# Not a dataclass, whose import would cost every hook more than all of this module does.
class Workspace(NamedTuple):
    name: str
    root: Path


def locate(cwd: str | Path) -> Workspace:
    """Find a folder's workspace. It is named by the remote, or else by the main checkout, which worktrees share."""
    folder = Path(os.path.realpath(cwd))
    for root in (folder, *folder.parents):
        if git := _git_folder(root):
            shared = _read(git / "commondir").strip()
            common = Path(os.path.realpath(git / shared)) if shared else git
            checkout = common.parent if common.name == ".git" else common if shared else root
            return Workspace(normalise(_remote(_read(common / "config"))) or str(checkout), root)
    return Workspace(str(folder), folder)


def normalise(remote: str) -> str:
    """Reduce any form of a remote's address to `host/owner/repo`. Empty for a remote that is a local path."""
    remote = remote.strip()
    scheme, is_url, rest = remote.partition("://")
    if is_url:
        host, _, path = rest.rpartition("@")[2].partition("/")
        host = "" if scheme == "file" else re.sub(r":\d*$", "", host)
    else:
        host, colon, path = remote.partition(":")
        host = host.rpartition("@")[2]
        if not colon or "/" in host or len(host) < 2:
            return ""
    host = _SAME_HOST.get(host.lower(), host.lower()).removeprefix("www.")
    path = re.split("[?#]", path)[0].strip("/").lower().removesuffix(".git")
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return f"{host}/{path}" if host and path else ""


def _git_folder(root: Path) -> Path | None:
    """Find a checkout's git folder. In a worktree or a submodule, `.git` is a file that names it."""
    git = root / ".git"
    if (pointer := _read(git)).startswith("gitdir:"):
        return Path(os.path.realpath(root / pointer.removeprefix("gitdir:").strip()))
    return git if os.path.isdir(git) else None  # noqa: PTH112 (Path.is_dir raises where a folder may not be read)


def _remote(config: str) -> str:
    urls: dict[str, str] = {}
    name = None
    for line in config.splitlines():
        line = line.strip()
        if line.startswith("["):
            section = re.match(r'\[\s*remote\s+"([^"]*)"', line, re.IGNORECASE)
            name = section[1] if section else None
        elif name is not None and (url := re.match(r'url\s*=\s*(?:"([^"]*)"|([^\s;#]+))', line, re.IGNORECASE)):
            urls.setdefault(name, url[1] or url[2] or "")
    return urls.get("origin") or urls.get("upstream") or next(iter(urls.values()), "")


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return stream.read(_MOST_BYTES).replace("\0", "")
    except OSError:
        return ""
