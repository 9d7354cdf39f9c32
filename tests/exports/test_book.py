import io
import re
import sys
import tempfile
from datetime import date

import pikepdf
import pytest

from diary.access.caller import OWNER
from diary.exports import book
from diary.exports.book import binding
from diary.journal import attachments, calendar, entries
from diary.journal.uploads import Upload
from tests.support import photos, recall
from tests.support.books import pages, pictures, readable
from tests.support.importing import command, refusal

CZECH = "Když jsme byli v Praze, tak jsem se procházela nejneobhospodařovávatelnějšími zahradami. "


@pytest.fixture
def write(diary):
    return lambda text, day="2026-03-05", **more: entries.write(
        diary.home, OWNER, text, source="test", date=day, **more
    )


@pytest.fixture
def made(tmp_path):
    def make(*flags):
        (path := tmp_path / "book.pdf").unlink(missing_ok=True)
        command("export", path, "--format", "pdf", *flags)
        return path.read_bytes()

    return make


def sideways_photo():
    return Upload("lake.heic", io.BytesIO(photos.HEIC.read_bytes()), "U jezera")


def test_a_czech_span_has_czech_dates_hyphens_and_an_upright_heic_without_its_place(diary, write, made):
    write("Too early.", "2026-01-31")
    write(CZECH * 12, "2026-02-03 08:30", tags="výlet", files=[sideways_photo()])
    write("Too late.", "2026-03-01")
    calendar.put(
        diary.home, OWNER, "summary", date(2026, 2, 3), "Hezký den.", append=False, scope=None, restricted=None
    )
    pdf = made("--since", "2026-02", "--until", "2026-02")
    title, contents, text = pages(pdf)[:3]
    assert title.split() == ["Deník", "3.", "února", "2026"]
    assert re.findall(r"[^\W\d]+", contents) == ["Obsah", "Únor", "Úterý", "února"]
    assert re.search(r"\w[-\xad]\n", text) and not re.search(r" v\n", text)
    assert re.search(rf"08:30 výlet ({CZECH}){{12}}.*U jezera.*Shrnutí Hezký den", readable(pdf))
    assert "Too" not in readable(pdf)
    (photo,) = pictures(pdf)
    assert photos.upright_and_bare(photo) and photos.PLACE not in pdf


def test_markdown_is_set_and_everything_else_stays_the_text_that_it_was(write, made, tmp_path):
    (other := tmp_path / "other.txt").write_text("Not of the diary")
    kept = [
        f'#read("{other}") #panic() #import "x.typ" $x^2$ <label> @ref // not a comment /* nor this */ ~ -- "so"',
        "Привет Ελλάδα 日本語 🎉",
    ]
    write("# Title\n\nSome **bold** and a [link](https://example.org/a).\n\n- [x] done\n\n| a | b |\n|-|-|\n| 1 | 2 |")
    write("\n\n".join([*kept, "q" * 500]))
    write("> " * 40 + "deep")
    write("**a " * 30 + "nested" + " a**" * 30 + "\x00\x1b")
    write("".join("  " * level + "- *__item__*\n" for level in range(5)) + "\n-\n\n#\n\n```\n```\n\n|a|\n|-|\n\n[]()")
    text = readable(made())
    assert "Contents March 2026" in text and "Thursday, 5 March 2026" in text
    assert "Title Some bold and a link" in text and "https://example.org/a" in text and " done a b 1 2 " in text
    assert all("".join(each.split()) in "".join(text.split()) for each in kept) and "Not of the diary" not in text
    assert sum(map(len, re.findall("q{2,}", text))) == 500 and "deep" in text and "nested" in text


def test_long_paragraphs_and_runs_are_set_whole(write, made):
    write("Byli jsme v lese a 🎉 " * 600)
    write("q" * 9_000 + " last")
    text = readable(made())
    assert text.count("lese") == text.count("🎉") == 600 and text.count("q") == 9_000 and " last" in text


def test_what_is_left_out_is_named_in_the_book_and_by_the_command(diary, write, tmp_path):
    entry = write(
        "An undeciphered sign: \U0010fff0", files=[sideways_photo(), Upload("note.txt", io.BytesIO(b"x"), "")]
    )
    photo, _ = attachments.of_entries(diary.home, OWNER, [entry.id])[entry.id]
    attachments.path(diary.home, photo.sha256).write_bytes(b"damaged")
    said = recall("export", tmp_path / "book.pdf", fails=True).stderr
    text = readable((tmp_path / "book.pdf").read_bytes())
    assert "1 attachment left out" in said and "[lake.heic] U jezera [note.txt]" in text
    assert "No font was installed" in said and "No font was installed" in text


def test_a_book_of_many_parts_has_true_page_numbers_links_and_bookmarks(write, made, monkeypatch, folder, tmp_path):
    for name, value in {
        "PART_BYTES": 0,
        "LARGEST_PART_BYTES": 50_000,
        "MOST_OPEN_PARTS": 2,
        "MOST_DAYS_LISTED": 2,
    }.items():
        monkeypatch.setattr(binding, name, value)
    for day in ("2025-12-30", "2025-12-31", "2026-01-01", "2026-03-01"):
        write(f"It was {day}. " + "We went to the river and back. " * 90, day)
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    pdf = made()
    texts, months = pages(pdf), ["December 2025", "January 2026", "March 2026"]
    listed = {month: int(number) for month, number in re.findall(r"(\w+ \d{4})[ .]+(\d+)\n", texts[1])}
    assert list(listed) == months and all(
        texts[page - 1].split()[:2] == month.split() for month, page in listed.items()
    )
    assert [text.split()[-1] for text in texts[2:]] == [str(number) for number in range(3, len(texts) + 1)]
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        marks = opened.open_outline().root
        assert {mark.title: pikepdf.Page(mark.destination[0]).index + 1 for mark in marks} == listed
        assert {pikepdf.Page(link.Dest[0]).index + 1 for link in opened.pages[1].Annots} == set(listed.values())
        assert "It was 2025-12-31" in texts[pikepdf.Page(marks[0].children[1].destination[0]).index]
    assert not [*temporary.iterdir(), *folder.glob("tmp*")]


def test_refusals_name_their_cause_and_leave_no_file(write, tmp_path, monkeypatch):
    write("A day.")
    target = tmp_path / "out" / "book.pdf"
    assert "Nothing was written in that span" in refusal("export", target, "--until", "2020")
    assert "ends" in refusal("export", target, "--since", "2026-03", "--until", "2026-01")
    assert "--format pdf" in refusal("export", target.with_suffix(".zip"), "--since", "2026")
    monkeypatch.delattr(book, "binding")
    for name in ("binding", "typesetter"):
        monkeypatch.delitem(sys.modules, f"{book.__name__}.{name}")
    monkeypatch.setitem(sys.modules, "typst", None)
    assert "'.[pdf]'" in refusal("export", target)
    assert not list(target.parent.iterdir())
