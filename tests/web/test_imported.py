import html
import re

from tests.support.diary_exports import entries, file, saved
from tests.support.importing import imported


def test_day_ones_escaped_marks_show_as_they_were_typed(tmp_path, owner):
    typed = ["2*3*4 = 24", "*not stressed* or _this_", "# no heading", "7. no list", "[a](b) `c` ~~d~~ &amp; a\\.b"]
    text = "\n\n".join(re.sub(r"[^\w\s]|_", r"\\\g<0>", line) for line in typed) + "\n\n**bold**"
    imported(file(tmp_path, "J.json", {"entries": [{"creationDate": "2025-03-10T10:00:00Z", "text": text}]}))
    page = html.unescape(owner.get("/entry/1").text)
    assert [line for line in typed if f"<p>{line}</p>" not in page] == []
    assert "<strong>bold</strong>" in page
    assert entries()[0]["content"].startswith("2*3*4 = 24\n")


def test_each_link_shows_its_own_file(tmp_path, owner):
    vault = {
        "2025-03-10.md": "![[a/IMG_1.jpg]] ![](b/IMG_1.jpg) ![[a/IMG_1.jpg]]",
        "a/IMG_1.jpg": "A",
        "b/IMG_1.jpg": "B",
    }
    imported(saved(tmp_path / "in", vault))
    text, form = owner.get("/entry/1").text.split("Captions and files")
    for part, files in ((text, ["A", "B", "A"]), (form, ["A", "B"])):
        sources = re.findall(r'<img src="[^"]*(/attachment/\d+)/thumbnail"', part)
        assert [owner.get(source).text for source in sources] == files
