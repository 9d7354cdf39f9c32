"""A repo's package manager, and its commands to test, build, lint, format and check types.

For each job the repo's own entry point wins (a make target or a script), then the manifest's script, then the
command that CI runs, then the usual command of a tool that the repo configures.
"""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from diary.words import one_line

MOST_BYTES = 256 * 1024
_MOST_NAMES = 2000

# The names that a job goes by as a target or a script.
_JOBS = {
    "test": ("test", "tests", "test:unit", "test-unit", "unit"),
    "build": ("build", "compile"),
    "lint": ("lint", "clippy", "eslint"),
    "format": ("format", "fmt", "prettier"),
    "typecheck": ("typecheck", "type-check", "check-types", "check:types", "mypy", "tsc"),
    "check": ("check",),
}
_LAUNCHER = r"(?:(?:uv|poetry|pdm|pipenv|hatch) run (?:--[\w-]+ )*|python3? -m )?"
_IN_CI = {
    "python": {"test": "pytest|unittest|tox|nox", "lint": "ruff check|flake8|pylint", "typecheck": "mypy|pyright"},
    "go": {"test": "go test", "build": "go build", "lint": "golangci-lint run|go vet|staticcheck"},
    "rust": {"test": "cargo test|cargo nextest run", "build": "cargo build", "lint": "cargo clippy"},
}
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", ".yarnrc.yml": "yarn",
    "bun.lock": "bun", "bun.lockb": "bun", "package-lock.json": "npm", "npm-shrinkwrap.json": "npm",
}  # fmt: skip
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt")
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", *_REQUIREMENTS)
# A tool, the files that configure it alone, and its job and command.
_PYTHON_TOOLS = (
    ("pytest", ("pytest.ini", "conftest.py", "tests/conftest.py"), "test", "pytest"),
    ("tox", ("tox.ini",), "test", "tox"),
    ("nox", ("noxfile.py",), "test", "nox"),
    ("ruff", ("ruff.toml", ".ruff.toml"), "lint", "ruff check ."),
    ("flake8", (".flake8",), "lint", "flake8"),
    ("pylint", (".pylintrc", "pylintrc"), "lint", "pylint ."),
    ("black", (), "format", "black ."),
    ("ruff.format", (), "format", "ruff format ."),
    ("ruff-format", (), "format", "ruff format ."),
    ("mypy", ("mypy.ini", ".mypy.ini"), "typecheck", "mypy ."),
    ("pyright", ("pyrightconfig.json",), "typecheck", "pyright"),
)
_NOT_PARTS = frozenset(
    "node_modules vendor third_party examples example docs doc test tests testdata fixtures build dist target venv "
    "benchmarks benchmark bench fuzz".split()
)
# A monorepo keeps its parts in these.
_MONOREPO_FOLDERS = ("apps", "services", "packages", "libs", "crates")
_MOST_PARTS = 4


@dataclass(frozen=True)
class Tree:
    """A repo's files, read with distrust: it may be anyone's. What is missing, broken or outside it reads as empty."""

    root: Path
    folder: str = ""
    # Why each manifest could not be parsed, by its path. The trees below share it.
    unreadable: dict[str, str] = field(default_factory=dict, compare=False)

    def below(self, name: str) -> "Tree":
        return Tree(self.root, self.relative(name), self.unreadable)

    def relative(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name

    def _inside(self, name: str) -> Path | None:
        path = Path(os.path.realpath(self.root / self.folder / name))
        return path if path.is_relative_to(self.root) and ".git" not in path.relative_to(self.root).parts else None

    def first(self, *names: str) -> str | None:
        """Return the first of these names that is a file."""
        # Path.is_file raises where a folder may not be read.
        return next((name for name in names if (path := self._inside(name)) and os.path.isfile(path)), None)  # noqa: PTH113

    def names(self, folder: str = "") -> list[str]:
        path = self._inside(folder)
        try:
            with os.scandir(path or "") as entries:
                return sorted(entry.name for entry in islice(entries, _MOST_NAMES) if entry.name.isprintable())
        except OSError:
            return []

    def text(self, name: str) -> str:
        if not self.first(name):
            return ""
        try:
            with (self.root / self.folder / name).open("rb") as file:
                data = file.read(MOST_BYTES)
            whole_lines = data if len(data) < MOST_BYTES else data.rpartition(b"\n")[0]
            text = whole_lines.decode("utf-8-sig")
        except (OSError, UnicodeDecodeError):
            return ""
        return "" if "\0" in text else "\n".join(text.splitlines())

    def parsed(self, name: str) -> dict[str, Any]:
        """Read a JSON or TOML manifest."""
        if not self.first(name):
            return {}
        try:
            return _section((json.loads if name.endswith(".json") else tomllib.loads)(self.text(name)))
        except (ValueError, RecursionError) as error:
            self.unreadable[self.relative(name)] = one_line(str(error), 120)
            return {}


@dataclass(frozen=True)
class Command:
    # For the job "packages", `run` is the manager's name.
    job: str
    run: str
    evidence: str
    ecosystem: str = ""
    folder: str = ""


def commands(tree: Tree) -> Iterator[Command]:
    own = _first_of_each(_entry_points(tree))
    yield from own.values()
    at_root = list(_of_ecosystems(tree, list(_ci_lines(tree))))
    yield from (command for command in at_root if command.job not in own)
    # A repo with `frontend/` and `backend/` keeps its manifests further down.
    known = {command.ecosystem for command in at_root}
    folders = [*_folders(tree), *(f"{top}/{name}" for top in _MONOREPO_FOLDERS for name in _folders(tree.below(top)))]
    parts = 0
    for name in folders[:100]:
        found = [command for command in _of_ecosystems(tree.below(name), []) if command.ecosystem not in known]
        yield from found
        parts += bool(found)
        if parts == _MOST_PARTS:
            break


def _section(data: object, *path: str) -> dict[str, Any]:
    """Return the table at a path in parsed data; empty if something else is there."""
    for key in path:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _folders(tree: Tree) -> list[str]:
    return [name for name in tree.names() if re.fullmatch(r"\w[\w.-]*", name) and name not in _NOT_PARTS]


def _first_of_each(found: Iterable[Command]) -> dict[str, Command]:
    by_job: dict[str, Command] = {}
    for command in found:
        by_job.setdefault(command.job, command)
    return by_job


def _of_ecosystems(tree: Tree, ci: list[tuple[str, str]]) -> Iterator[Command]:
    for ecosystem, read in (("python", _python), ("node", _node), ("go", _go), ("rust", _rust)):
        if found := list(read(tree, ci)):
            for command in _first_of_each([*_from_ci(ecosystem, ci), *found]).values():
                yield Command(command.job, command.run, tree.relative(command.evidence), ecosystem, tree.folder)


def _entry_points(tree: Tree) -> Iterator[Command]:
    runners = (
        ("just", ("justfile", "Justfile", ".justfile"), r"(?m)^@?([\w-]+)(?: [^:\n]{0,200})?:(?!=)"),
        ("make", ("GNUmakefile", "Makefile", "makefile"), r"(?m)^(\w[\w -]{0,200}):(?![:]?=)"),
        ("task", ("Taskfile.yml", "Taskfile.yaml"), r"(?m)^  ([\w-]+):"),
    )
    for runner, names, pattern in runners:
        if file := tree.first(*names):
            targets = {target for line in re.findall(pattern, tree.text(file)) for target in line.split()}
            for job, known in _JOBS.items():
                yield from (Command(job, f"{runner} {name}", file) for name in known if name in targets)
    for job in _JOBS:
        if script := tree.first(f"scripts/{job}", f"script/{job}", f"scripts/{job}.sh"):
            yield Command(job, script, script)


def _ci_lines(tree: Tree) -> Iterator[tuple[str, str]]:
    """Yield each plain command line in the CI files, with its file. Lines with variables mean nothing outside CI."""
    workflows = [name for name in tree.names(".github/workflows") if name.endswith((".yml", ".yaml"))]
    workflows.sort(key=lambda name: not name.startswith(("ci", "test", "main", "lint", "check")))
    for file in (*(f".github/workflows/{name}" for name in workflows[:10]), ".gitlab-ci.yml", ".circleci/config.yml"):
        text = tree.text(file)
        if "working-directory" not in text:
            for line in text.splitlines():
                line = re.sub(r"^(?:- )?(?:(?:run|command|script): )?", "", line.partition(" #")[0].strip())
                if re.fullmatch(r"[\w ./=,:-]{3,100}", line):
                    yield line, file


def _from_ci(ecosystem: str, ci: list[tuple[str, str]]) -> Iterator[Command]:
    for job, tools in _IN_CI.get(ecosystem, {}).items():
        special = "--target|--no-run|--no-default|--doc|--release|--manifest-path|--example|--version|bench| -[pemk] "
        runs = [
            (line, file)
            for line, file in ci
            if (tool := re.match(rf"{_LAUNCHER}(?:{tools})(?= |$)", line))
            and not re.search(special, line[tool.end() :])
        ]
        if runs:
            yield Command(job, *min(runs, key=lambda run: len(run[0])))


def _node(tree: Tree, ci: list[tuple[str, str]]) -> Iterator[Command]:
    if not tree.first("package.json"):
        return
    package = tree.parsed("package.json")
    declared = str(package.get("packageManager")).partition("@")[0]
    scripts = {
        name: str(run) for name, run in _section(package, "scripts").items() if "no test specified" not in str(run)
    }
    managers = [(declared, "package.json")] if declared in _NODE_LOCKS.values() else []
    managers += [(manager, lock) for lock, manager in _NODE_LOCKS.items() if tree.first(lock)]
    managers += [(line.split()[0], file) for line, file in ci if re.match(r"(pnpm|yarn|bun|npm) (install|ci|i)$", line)]
    # With nothing to go by, npm runs the scripts, but nobody has chosen it.
    manager = managers[0][0] if managers else "npm"
    if managers:
        yield Command("packages", *managers[0])
    for job, names in _JOBS.items():
        for name in (name for name in names if name in scripts):
            short = name == "test" and manager != "bun"
            yield Command(job, f"{manager} test" if short else f"{manager} run {name}", "package.json")
    if manager == "bun":
        files = (f"{folder}/{name}" for folder in ("src", "test", "tests") for name in tree.names(folder))
        yield from (Command("test", "bun test", file) for file in files if ".test." in file)


def _python(tree: Tree, ci: list[tuple[str, str]]) -> Iterator[Command]:
    manifest = tree.first(*_PYTHON_MANIFESTS)
    if not manifest:
        return
    project = tree.parsed("pyproject.toml")
    tools = _section(project, "tool")
    managers = [(manager, lock) for lock, manager in _PYTHON_LOCKS.items() if tree.first(lock)]
    managers += [(manager, "pyproject.toml") for manager in ("uv", "poetry") if manager in tools]
    managers += [("uv", file) for line, file in ci if line.startswith(("uv sync", "uv run"))]
    manager = managers[0][0] if managers else ""
    if managers:
        yield Command("packages", *managers[0])
    elif file := tree.first("environment.yml", *_REQUIREMENTS):
        yield Command("packages", "conda" if file == "environment.yml" else "pip", file)
    launcher = f"{manager} run " if manager else ""
    texts = {name: tree.text(name) for name in (*_PYTHON_MANIFESTS, "tox.ini", ".pre-commit-config.yaml")}
    if tree.first("manage.py") and not any("pytest" in text for text in texts.values()):
        yield Command("test", f"{launcher}python manage.py test", "manage.py")
    for tool, files, job, run in _PYTHON_TOOLS:
        # As a section, a requirement or a hook, but not as a word in a comment or a description.
        named = rf"""(?m)(?:^\[(?:tool[.:])?|^[ \t]{{0,12}}|["']|id: ){re.escape(tool)}(?:[\]."'\[]| ?[<>=~]|$)"""
        mentions = (name for name, text in texts.items() if tool in text and re.search(named, text))
        if evidence := tree.first(*files) or next(mentions, None):
            knows_files = tool == "mypy" and "files" in _section(tools, tool)
            yield Command(job, launcher + ("mypy" if knows_files else run), evidence)
    for folder in ("tests", "test"):
        if test := next((name for name in tree.names(folder) if re.fullmatch(r"test\w*\.py", name)), None):
            text = tree.text(f"{folder}/{test}")
            plain = "unittest" in text and "pytest" not in text
            run = f"python -m unittest discover {folder}" if plain else "pytest"
            yield Command("test", launcher + run, f"{folder}/{test}")
    if ("build-system" in project or tree.first("setup.py")) and _section(tools, "poetry").get("package-mode", True):
        run = f"{manager} build" if manager in ("uv", "poetry", "pdm") else "python -m build"
        yield Command("build", run, "pyproject.toml" if "build-system" in project else "setup.py")


def _go(tree: Tree, _ci: list[tuple[str, str]]) -> Iterator[Command]:
    if manifest := tree.first("go.mod", "go.work"):
        yield Command("packages", "Go modules", manifest)
        # At the root of a workspace that is no module itself, `./...` matches nothing.
        used = (
            re.findall(r"(?m)^(?:use)?[ \t]*(\./[\w./-]{1,60})", tree.text(manifest)) if manifest == "go.work" else []
        )
        packages = " ".join(f"{module.rstrip('/')}/..." for module in used[:8]) or "./..."
        yield Command("test", f"go test {packages}", manifest)
        yield Command("build", f"go build {packages}", manifest)
        if config := tree.first(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"):
            yield Command("lint", "golangci-lint run", config)
        yield Command("lint", f"go vet {packages}", manifest)


def _rust(tree: Tree, _ci: list[tuple[str, str]]) -> Iterator[Command]:
    if tree.first("Cargo.toml"):
        scope = " --workspace" if "workspace" in tree.parsed("Cargo.toml") else ""
        yield Command("packages", "cargo", "Cargo.toml")
        if config := tree.first(".config/nextest.toml"):
            yield Command("test", f"cargo nextest run{scope}", config)
        for job, run in (("test", "test"), ("build", "build"), ("lint", "clippy")):
            yield Command(job, f"cargo {run}{scope}", "Cargo.toml")
        if config := tree.first("rustfmt.toml", ".rustfmt.toml"):
            yield Command("format", "cargo fmt", config)
