import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.journal.attachments import Attachment
from diary.web import prose
from tests.support.web import MARKUP, words

FILES = [Attachment(n, 1, name, "", 0) for n, name in enumerate(["my café.jpg", "song.mp3", "map.svg"], 1)]
PIECES = [MARKUP, *'[ ]( ) ![ ![[ ]] < > | ` * # " \\ &#x3a; &quot; // x'.split(), " ", "\n", "|-:|\n", "```"]
PIECES += ["javascript:alert(1)", "JaVa\tscript:", "data:image/png;base64,AA", "https://example.com/a", "song.mp3"]
TAGS = set("p br em strong s code pre a span ul ol li blockquote hr h3 h4 h5 h6 div img audio input".split())
TAGS |= set("table thead tbody tr th td".split())


class Checker(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        for name, value in attributes:
            assert name != "style" and not name.startswith("on")
            assert name != "src" or value.startswith("/attachment/")
            assert name != "href" or value.lower().startswith(("https://", "/attachment/"))


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_becomes_script_style_or_a_remote_file(text):
    Checker().feed(prose.html(text, FILES))


@pytest.mark.parametrize(
    "text",
    [
        "[a](javascript:alert(1))",
        "<vbscript:x>",
        "[a](//example.com)",
        "[a](/app/sign-out)",
        "![a](https://example.com/a.png)",
        "![a](data:image/png;base64,AA)",
        "![a](/app/attachment/9)",
        "| a |\n|--:|\n| b |",
        f"![{MARKUP}](song.mp3)",
    ],
)
def test_these_stay_harmless(text):
    Checker().feed(prose.html(text, FILES))


@pytest.mark.parametrize("text", ["![](photos/my%20caf%C3%A9.jpg)", "![[my cafe\u0301.jpg|300]]", "![](<my café.jpg>)"])
def test_an_attachment_shows_where_it_is_named_and_the_others_beneath(text):
    body, _, beneath = prose.html(f"{text} is it", FILES).partition("attachments")
    assert '<img src="/attachment/1/thumbnail"' in body and "/attachment/1" not in beneath
    assert '<audio src="/attachment/2"' in beneath and '<a class="file" href="/attachment/3">map.svg' in beneath


@pytest.mark.parametrize("text", ["[later]: call", "![[A note]]", "<b>bold</b> & co", "*a " * 40_000])
def test_no_word_vanishes(text):
    assert words(prose.html(text)) == text.strip()


@pytest.mark.parametrize(
    ("text", "question", "marked"),
    [
        ("We swam, then went running in the rain", "did I run or swim in the park", ["swam", "running"]),
        ("Byli jsme v Krkonoších", "krkonose", ["Krkonoších"]),
        ("昨日東京駅へ行った", "東京駅", ["東京", "駅"]),
        ("<mark> & amp", "mark amp", ["mark", "amp"]),
    ],
)
def test_the_questions_words_are_marked_in_any_form(text, question, marked):
    html = str(prose.excerpt(text, (0, len(text)), question))
    assert [part.partition("</mark>")[0] for part in html.split("<mark>")[1:]] == marked
    assert words(html).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("See https://example.com/a?b=1&c=2.", ["https://example.com/a?b=1&amp;c=2"]),
        (
            "(http://example.com/Nut_(fruit)), **www.example.org**!",
            ["http://example.com/Nut_(fruit)", "https://www.example.org"],
        ),
        ("https://example.com/__init__.py", ["https://example.com/__init__.py"]),
        ("[https://example.com/a](https://example.com/b)", ["https://example.com/b"]),
        ("`https://example.com` notes.md, awww.so sweet, www. https:// xhttp://a ftp://example.com", []),
    ],
)
def test_a_bare_address_is_a_link(text, links):
    assert re.findall('href="(.*?)"', prose.html(text)) == links


def test_a_checklist_has_boxes():
    text = "- [ ] map\n- [x] **boots**\n- \\[ ] as typed\n- [x](https://example.com)\n\n[ ] no list"
    html = prose.html(text)
    assert re.findall('<input type="checkbox" disabled (.*?)>', html) == [
        'aria-label="To do"',
        'aria-label="Done" checked',
    ]
    assert words(html) == "map boots [ ] as typed x [ ] no list"
    assert prose.opening(text, 20).startswith("☐ map · ☑ boots")
