import json
import os

import pytest

from diary.memory.repo_scan import MOST_FINDINGS, scan

PACKAGE = json.dumps({"scripts": {"test": "vitest", "build": "tsc", "lint": "eslint ."}})
RULES = """# Always read this

## Testing rules

This project is a shop for bicycles.

- **Never** mock the database.
- Use [zod](https://example.com) for validation, even
  in scripts.
- `src/` - the source
- Build system

Commit messages must be in English. The history is old.

```sh
# always run this
```

## Don't
- Edit generated files

<!-- recall:begin (managed) -->
- Always call the memory tool.
<!-- recall:end -->
"""


def findings_in(folder):
    return scan(folder)[0]


def tree(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def texts(folder):
    return [finding.text for finding in findings_in(folder)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, ["Use pnpm", "`pnpm test`", "`pnpm run build`", "run lint`"]),
        ({"package.json": '{"packageManager": "bun@1", "scripts": {"test": "x"}}'}, ["Use bun", "`bun run test`"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, []),
        (
            {"pyproject.toml": "[build-system]\n[tool.pytest.ini_options]\n[tool.ruff]\n", "uv.lock": ""},
            ["Use uv", "`uv run pytest`", "`uv run ruff check .`", "`uv build`"],
        ),
        ({"requirements.txt": "django\n", "manage.py": ""}, ["Use pip", "`python manage.py test`"]),
        (
            {"go.mod": "", "Makefile": "test: build\n\tgo test\nlint := 1\n", ".golangci.yml": ""},
            ["`make test`", "Go modules", "`go build ./...`", "`golangci-lint run`"],
        ),
        (
            {"Cargo.toml": "[workspace]", ".github/workflows/ci.yml": "  - run: cargo clippy -- -D warnings\n"},
            ["`cargo clippy -- -D warnings`", "Use cargo", "`cargo test --workspace`", "`cargo build --workspace`"],
        ),
        ({"justfile": "test *args:\n  pytest\n"}, ["`just test`"]),
        ({"web/package.json": "{}", "web/yarn.lock": ""}, ["Use yarn as the package manager in web/."]),
    ],
)
def test_commands(tmp_path, files, expected):
    found = texts(tree(tmp_path, files))
    assert len(found) == len(expected)
    assert all(part in text for part, text in zip(expected, found, strict=True)), found


@pytest.mark.parametrize("saved", [RULES, "\ufeff" + RULES.replace("\n", "\r\n")])
def test_written_rules_without_headings_code_or_our_own_block(tmp_path, saved):
    assert [(finding.text, finding.evidence) for finding in findings_in(tree(tmp_path, {"CLAUDE.md": saved}))] == [
        ("Never mock the database.", "CLAUDE.md:7"),
        ("Use zod for validation, even in scripts.", "CLAUDE.md:8"),
        ("Commit messages must be in English.", "CLAUDE.md:13"),
        ("Don't: Edit generated files", "CLAUDE.md:20"),
    ]


def test_other_rule_files(tmp_path):
    files = {
        ".cursor/rules/ts.mdc": "---\ndescription: Always apply\nglobs: *.ts\n---\n- Prefer interfaces\n",
        ".cursor/rules/recall.mdc": "- Always call the memory tool.\n",
        ".github/copilot-instructions.md": "Always deploy with API_TOKEN=abc123def456\n",
        "CONTRIBUTING.md": "You must be kind. Always open an issue first. New code must have tests.\n",
    }
    assert texts(tree(tmp_path, files)) == [
        "Always deploy with API_TOKEN=[masked]",
        "Prefer interfaces (for *.ts)",
        "New code must have tests.",
    ]


def test_keys_outlast_changes_around_them(tmp_path):
    before = findings_in(tree(tmp_path, {"package.json": PACKAGE, "yarn.lock": "", "AGENTS.md": RULES}))
    after = findings_in(tree(tmp_path, {"pnpm-lock.yaml": "", "AGENTS.md": "\n\n" + RULES, "CLAUDE.md": RULES}))
    assert [finding.key for finding in before] == [finding.key for finding in after]
    assert (before[0].text, after[0].text) == tuple(f"Use {name} as the package manager." for name in ("yarn", "pnpm"))


def test_links_out_of_the_repo_and_pipes_are_not_read(tmp_path):
    tree(tmp_path, {"outside/rules/a.md": "- Never tell anyone.", "repo/docs/rules.md": "- Never push to main."})
    (tmp_path / "repo/CLAUDE.md").symlink_to(tmp_path / "outside/rules/a.md")
    (tmp_path / "repo/.cursor").symlink_to(tmp_path / "outside")
    (tmp_path / "repo/AGENTS.md").symlink_to("docs/rules.md")
    (tmp_path / "repo/Makefile").symlink_to("Makefile")
    os.mkfifo(tmp_path / "repo/package.json")
    assert texts(tmp_path / "repo") == ["Never push to main."]


@pytest.mark.parametrize("broken", [b"\xff\xfe\0{", b"[" * 100_000, b'{"scripts": 3}', b"tool = 1", b"[1]"])
def test_a_broken_file_spoils_nothing_else(tmp_path, broken):
    files = dict.fromkeys(["package.json", "pyproject.toml", "CLAUDE.md", "Makefile"], broken)
    assert texts(tree(tmp_path, files | {"AGENTS.md": "- Never push to main."})) == ["Never push to main."]


def test_findings_are_bounded(tmp_path):
    many = {f".cursor/rules/{n}.mdc": "".join(f"- Never use lib{n}x{m}.\n" for m in range(2000)) for n in range(6)}
    assert len(findings_in(tree(tmp_path, many))) == MOST_FINDINGS
    assert findings_in(tmp_path / "missing") == []


@pytest.mark.parametrize(
    ("written", "rule"),
    [
        ("Never do any of the following:\n- push to main", "Never do any of the following: push to main"),
        ("**Never:**\n- Skip hooks", "Never: Skip hooks"),
        ("## Anti-patterns\n- Use global state", "Anti-patterns: Use global state"),
        ("- You must not:\n  - edit the lockfile", "You must not: edit the lockfile"),
        ("1. When adding a route:\n   - add a test", "When adding a route: add a test"),
        ("## Do's and don'ts\n- Use small functions", "Use small functions"),
        ("Never:\n\nThat was all.\n\n- Use small functions", "Use small functions"),
        ("## Code style\n- 2-space indentation", "2-space indentation"),
        ("## Architecture\n- Store layer wraps Postgres\n- Keep handlers thin", "Keep handlers thin"),
    ],
)
def test_a_list_item_is_read_with_the_words_above_it(tmp_path, written, rule):
    assert texts(tree(tmp_path, {"CLAUDE.md": written})) == [rule]


def test_the_parts_of_a_monorepo_are_found(tmp_path):
    files = {"services/api/pyproject.toml": "", "services/api/uv.lock": "", "go.work": "use (\n\t./a\n\t./b\n)"}
    found = texts(tree(tmp_path, files))
    assert "Use uv as the package manager in services/api/." in found
    assert "Run the tests with `go test ./a/... ./b/...`." in found


def test_bun_runs_tests_without_a_script(tmp_path):
    files = {"package.json": "{}", "bun.lock": "", "src/a.test.ts": ""}
    assert "Run the tests with `bun test`." in texts(tree(tmp_path, files))


def test_a_manifest_that_cannot_be_parsed_is_named(tmp_path):
    files = {"web/package.json": '{"scripts": ', "web/yarn.lock": "", "requirements.txt": ""}
    findings, skipped = scan(tree(tmp_path, files))
    assert "Use yarn as the package manager in web/." in [finding.text for finding in findings]
    assert skipped == ["Skipped web/package.json, which cannot be parsed: Expecting value: line 1 column 13 (char 12)."]
