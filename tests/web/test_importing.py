import os
import re
from threading import Event

import pytest

from diary.imports import pipeline, staging
from tests.support.diary_exports import written
from tests.support.importing import exported, zipped
from tests.support.web import token_in, words


def upload(reader, files):
    sent = [("files", item) for item in files.items()]
    return reader.post("/import", data={"csrf": token_in(reader.get("/nothing"))}, files=sent)


def preview_in(response):
    return re.search(r'name="preview" value="(\w+)"', response.text)[1]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(staging, "_WAIT_SECONDS", 60)


def test_the_owner_previews_answers_imports_and_undoes(owner):
    asked = upload(owner, {"<b>a.csv": "Datum;Zápis;Kolik\n10.3.2025;Déšť;150,4\n".encode("cp1250")})
    assert "is not UTF-8 text" in asked.text and "<b>a.csv" not in asked.text and "/import/confirm" not in asked.text
    assert "Choose its encoding under" in asked.text and "--encoding" not in asked.text
    stale = preview_in(owner.submit("/import/preview", encoding="cp1250"))
    shown = owner.submit("/import/preview", encoding="cp1250", columns="kolik=weight lb")
    assert "Déšť" in shown.text and "the metric body_mass" in shown.text
    assert "no longer the current one" in owner.submit("/import/confirm", preview=stale).text
    assert written() == []
    assert "2 added" in words(owner.submit("/import/confirm", preview=preview_in(shown)).text)
    assert (written(), exported("measured")[0]["values"]) == ([("2025-03-10T12:00", "Déšť")], {"body_mass": 68.22})
    assert "2 items removed" in owner.submit("/import/1/undo").text
    assert written() == []


def test_an_upload_lies_in_no_file_and_is_let_go(owner, tmp_path):
    packed = zipped(tmp_path / "a.zip", {"2025-03-10.txt": "Quince", "2025-03-11.txt": "Medlar"})
    assert "Medlar" in upload(owner, {"a.zip": packed.read_bytes(), "2025-03-12.txt": b"Sloe jam"}).text
    files = list(owner.site.app.state.staged_import._files.values())
    assert [os.fstat(file.fileno()).st_nlink for file in files] == [0, 0]
    assert "Medlar" not in owner.submit("/import/discard").text
    assert all(file.closed for file in files)
    assert "no longer here" in owner.submit("/import/confirm", preview="x").text


def test_a_long_reading_shows_its_progress(owner, monkeypatch):
    go = Event()
    monkeypatch.setattr(staging, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(pipeline, "bring_in", lambda *_: go.wait(60))
    shown = upload(owner, {"a.txt": b"2025-03-10\nA"})
    assert "<progress" in shown.text and shown.headers["refresh"]
    assert "being read" in upload(owner, {"b.txt": b"B"}).text
    go.set()


def test_advice_names_the_pages_fields_and_no_flags(owner):
    sheets = ["date,text\n02/03/2025,A", 'date,tea\n2025-03-10,"1,234"', "date,weight,to\n2025-03-10,150,2025-03-11"]
    for sheet in sheets:
        said = words(upload(owner, {"a.csv": sheet.encode()}).text)
        assert "under “Read it another way”" in said and "--" not in said
