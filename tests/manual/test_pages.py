"""Every command, flag, file and link that the manual names exists. So do those that Recall's own messages name."""

import re

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from diary.cli.app import app
from tests.support import ROOT

RECALL = get_command(app)
PAGES = [ROOT / "README.md", ROOT / "ONBOARDING.md", *sorted(ROOT.glob("docs/*.md"))]
SOURCES = [*ROOT.glob("diary/**/*.py"), *ROOT.glob("diary/**/*.html"), *ROOT.glob("systemd/*")]
FLAG = r"(?<![\w-])--?[a-z][a-z-]*"
# Where a bare flag is that of a script, a benchmark or pip.
ABOUT_OTHER_PROGRAMS = {"benchmarks.md", "development.md", "install.md", "reliability.md"}


def tokens(page):
    for block in MarkdownIt("commonmark").enable("table").parse(page.read_text()):
        yield block
        yield from block.children or []


def code(page):
    """Its inline code, and each command of its shell blocks."""
    for token in tokens(page):
        if token.type == "code_inline":
            yield token.content
        elif token.type == "fence" and token.info == "sh":
            yield from (part.strip() for part in re.split(r"\n|&&|\|", re.sub(r"#.*", "", token.content)))


def flags(command):
    return {"-h", "--help"} | {flag for each in command.params for flag in each.opts + each.secondary_opts}


def all_flags(command):
    return flags(command).union(*map(all_flags, getattr(command, "commands", {}).values()))


def unknown_in(line):
    """The words of a `recall` command line that are no command or flag of it."""
    command, words = RECALL, re.sub(r'"[^"]*"', "TEXT", line).split()[1:]
    while hasattr(command, "commands") and words and re.fullmatch("[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        if name not in command.commands:
            return [name]
        command = command.commands[name]
    return sorted(set(re.findall(FLAG, " ".join(words))) - flags(command))


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href") or token.attrs["src"]
        elif token.type == "html_block":
            yield from re.findall(r'src="(.*?)"', token.content)


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_a_wrong_command_flag_or_link_is_noticed():
    lines = ["recall key revoke 1 --json", "recall key delete 1", "recall search --restricted", "recall --htp"]
    assert [unknown_in(line) for line in lines] == [[], ["delete"], ["--restricted"], ["--htp"]]
    tried = ["#limits", "#limit", "docs/diary.md#tiers", "docs/diary.md#docs", "diary.md"]
    assert [link for link in tried if leads_somewhere(PAGES[0], link)] == ["#limits", "docs/diary.md#tiers"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_what_a_page_names_exists(page):
    named = list(code(page))
    assert [line for line in named if line.startswith("recall ") and unknown_in(line)] == []
    if page.name not in ABOUT_OTHER_PROGRAMS:
        assert {line.split()[0] for line in named if re.match(r"--\w", line)} - all_flags(RECALL) == set()
    paths = re.findall(r"(?<![\w/.])(?:diary|integrations|benchmarks|tests|scripts)/[\w./-]*", "\n".join(named))
    assert [path for path in paths if not re.search("[A-Z]{4}", path) and not (ROOT / path).exists()] == []
    assert [link for link in links(page) if "://" not in link and not leads_somewhere(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(PAGES[0])}
    assert {*PAGES[1:], *ROOT.glob("docs/reference/*.md")} - linked == set()


def test_what_a_message_names_exists():
    text = "\n".join(path.read_text() for path in SOURCES)
    lines = re.findall(r"(?:`|<code>)(recall [^`<\n]*)[`<]", text)
    assert len(lines) > 50 and [line for line in lines if unknown_in(line)] == []
    assert [path for path in re.findall(r"docs/[a-z-]+\.md", text) if not (ROOT / path).exists()] == []
