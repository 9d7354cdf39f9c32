"""Photos and voice notes through each door: adding, showing, removing, sharing, and the upload link."""

import base64
import hashlib
import io
import json
import re
from contextlib import closing
from http.client import HTTPConnection

import pytest

from diary import limits
from diary.access import keys, oauth, scopes, secrets
from diary.access.caller import OWNER as THE_OWNER
from diary.backup import purge
from diary.journal import attaching, attachments, entries
from diary.journal.uploads import Upload
from integrations.formats.source import Member
from tests.backup.support import restore, snapshot
from tests.support import CODING, ORCHARD, OWNER, in_process, recall, recall_json
from tests.support.importing import command, imported, zipped
from tests.support.photos import HEIC, PLACE, TAKEN, claiming, mp4, photo, upright_and_bare, wav, webm
from tests.support.web import Reader, signed_in, token_in, words


def send(reader, path, files, **fields):
    data = {"csrf": token_in(reader.get("/nothing"))} | fields
    return reader.post(path, data=data, files=[("files", each) for each in files.items()])


def written(home, text, files, **options):
    uploads = [Upload(name, io.BytesIO(data)) for name, data in files.items()]
    return entries.write(home, THE_OWNER, text, source="test", files=uploads, **options).id


def names(home, entry=1):
    return [file.name for file in attachments.of_entries(home, THE_OWNER, [entry]).get(entry, [])]


def link_for(session, entry=1, **arguments):
    return re.search(r"/app(/upload/\w+)", session.call("diary", action="attach", id=entry, **arguments))[1]


def images(session, **arguments):
    asked = {"action": "get", "id": 1, "photos": True} | arguments
    text, *rest = session.portal.call(session.client.call_tool, "diary", asked).content
    return text.text, [base64.b64decode(block.data) for block in rest]


def test_every_kind_of_photo_shows_upright_and_only_the_owner_gets_its_location(site, owner, tmp_path):
    files = {f"a.{kind.lower()}": photo(kind) for kind in ("JPEG", "PNG", "WEBP", "AVIF", "TIFF")}
    files |= {"IMG 1.HEIC": HEIC.read_bytes(), "pasted": photo(blue=250) + PLACE, "wrong.txt": photo(blue=240)}
    page = send(owner, "/day/today/write", files, readers="open:orchard").text
    assert page.count("/thumbnail") == 2 * len(files) and "taken on 14 July 2024, at 18:30" in words(page)
    with signed_in(site, ORCHARD) as other, site.mcp(site.key()) as session:
        for number, original in enumerate(files.values(), 1):
            assert PLACE in original and owner.get(f"/attachment/{number}").content == original
            for reader, path in ((owner, "/thumbnail"), (other, "/thumbnail?size=1600"), (other, "")):
                assert upright_and_bare(reader.get(f"/attachment/{number}{path}").content)
        assert len([*filter(upright_and_bare, images(session, secret=ORCHARD)[1])]) == len(files)
        assert images(session, secret=CODING)[1] == []
    for kind in ("jsonl", "markdown"):
        command("export", tmp_path / kind, "--format", kind, "--scope", "orchard")
        copies = [*(tmp_path / kind / "attachments").iterdir()]
        assert copies and all(upright_and_bare(copy.read_bytes()) for copy in copies)
        assert kind != "jsonl" or all(hashlib.sha256(copy.read_bytes()).hexdigest() == copy.stem for copy in copies)
    assert "14 July 2024" in words(owner.submit("/entry/1/move", when=TAKEN).text)
    assert "was taken" not in owner.read("/entry/1")


def test_a_lesser_reader_gets_sound_without_its_location_and_no_file_that_cannot_be_cleared(site, owner, tmp_path):
    sounds = {"a.m4a": mp4(b"soun"), "b.webm": webm(b"A_OPUS"), "c.wav": wav()}
    others = {"d.mov": mp4(b"vide", b"soun"), "e.m4a": mp4(b"soun", b"meta"), "f.webm": webm(b"V_VP9", b"A_OPUS")}
    others |= {"g.m4a": mp4(b"soun")[:-3], "h.weba": webm(b"A_VORBIS"), "i.mp3": b"ID3" + PLACE, "j.pdf": PLACE}
    written(site.home, "Sounds.", sounds | others, scope="orchard")
    assert owner.read("/entry/1").count("<video") == 2
    with signed_in(site, ORCHARD) as other:
        got = [other.get(f"/attachment/{number + 1}") for number in range(len(sounds | others))]
        assert [each.status_code for each in got] == [200] * len(sounds) + [403] * len(others)
        assert all(b"the sound" in each.content and PLACE not in each.content for each in got[: len(sounds)])
        assert other.get("/attachment/1", headers={"Range": "bytes=4-7"}).content == b"ftyp"
        assert "d.mov (only the owner can open this video)" in words(other.read("/entry/1"))
    report = json.loads(command("export", tmp_path / "out", "--scope", "orchard", "--json"))
    assert report["attachments_left_out"] == list(others)
    assert [PLACE in copy.read_bytes() for copy in (tmp_path / "out/attachments").iterdir()] == [False] * len(sounds)


def test_a_caption_is_found_and_goes_and_comes_back_with_its_photo(site, owner):
    caption = r"Heron [grey] at the `weir` \o/ <b>"
    send(owner, "/day/today/write", {"a (1).jpg": photo()}, content="A walk.", captions=caption, readers="open:orchard")
    send(owner, "/entry/1/attach", {"a (1).jpg": photo(blue=200), "again.jpg": photo()})
    assert names(site.home) == ["a (1).jpg", "a (1)-2.jpg"]
    owner.submit("/attachment/2/caption", caption="Kingfisher")
    text = entries.get(site.home, THE_OWNER, 1).content
    with signed_in(site, ORCHARD) as other:
        assert caption in words(other.read("/entry/1")) and "/entry/1" in other.read("/search", q="kingfisher")
        assert "/attachment/1/restore" in owner.submit("/attachment/1/remove").text
        assert {reader.get("/attachment/1/thumbnail").status_code for reader in (owner, other)} == {404}
        assert other.submit("/attachment/1/restore").status_code == 404
        for page in (other.read("/entry/1"), other.read("/entry/1/history"), other.read("/search", q="weir")):
            assert "Heron" not in page and "a (1).jpg" not in page
        owner.submit("/attachment/1/restore")
        assert entries.get(site.home, THE_OWNER, 1).content == text and other.get("/attachment/1").status_code == 200


def test_a_models_rewrite_keeps_captions_and_is_told_that_a_photo_stays(site):
    written(site.home, "A wlak.", {"a.jpg": photo()})
    attaching.set_caption(site.home, THE_OWNER, 1, "Volavka")
    with site.mcp(site.key("privileged")) as session:
        for _try in range(2):
            assert "keeps 1 caption" in session.call("diary", action="update", id=1, content="A walk.")
            assert entries.get(site.home, THE_OWNER, 1).content == "A walk.\n\n![Volavka](a.jpg)"
        said = session.call("diary", action="replace", id=1, find=".\n\n![Volavka](a.jpg)", content="!")
    assert "Still attached: 1 photo" in said and entries.get(site.home, THE_OWNER, 1).content == "A walk!"


def test_an_entrys_new_readers_cannot_put_back_what_its_old_ones_removed(site, owner):
    written(site.home, "A walk.", {"weir.jpg": photo()}, restricted=False)
    with signed_in(site, CODING) as coder:
        assert "Put it back" in coder.submit("/attachment/1/remove").text
    entries.update(site.home, THE_OWNER, 1, scope="orchard", restricted=False)
    with signed_in(site, ORCHARD) as other:
        assert "weir.jpg" not in other.read("/entry/1") and other.submit("/attachment/1/restore").status_code == 404
    assert "is back" in owner.submit("/attachment/1/restore").text


def test_a_heic_is_decoded_once_for_all_its_thumbnails(site, owner):
    written(site.home, "", {"a.heic": HEIC.read_bytes()})
    assert owner.get("/attachment/1/thumbnail").status_code == 200
    attachments.path(site.home, attachments.get(site.home, THE_OWNER, 1).sha256).write_bytes(b"spoilt")
    assert all(upright_and_bare(owner.get(f"/attachment/1/thumbnail?size={size}").content) for size in (400, 1600))


def test_a_removed_photo_outlives_an_export_stays_hidden_in_a_restore_and_is_erased_with_the_trash(
    folder, clock, tmp_path, monkeypatch
):
    with in_process(folder, clock) as session:
        home = session.home
        written(home, "", {"a.jpg": photo()}, restricted=False)
        written(home, "Words.", {"b.jpg": photo(blue=200)}, restricted=False)
        assert "[Photo: a.jpg]" in session.call("diary_search", action="list")
        before, _ = snapshot(home), images(session)
        clock.advance(minutes=1)
        for number in (1, 2):
            attaching.remove(home, THE_OWNER, number)
        assert attaching.NOTHING_LEFT in session.get(1) and images(session)[1] == []
        command("export", tmp_path / "all.zip")
        assert purge.empty_trash(home, THE_OWNER)["attachments"] == 2
        assert [*folder.glob("attachments/*"), *folder.glob("thumbnails/*")] == []
        restore(folder, before)
        assert [entries.get(home, THE_OWNER, number).audience.restricted for number in (1, 2)] == [True, True]
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    imported(tmp_path / "all.zip")
    with in_process(tmp_path / "new") as session:
        assert names(session.home) == []
        attaching.put_back(session.home, THE_OWNER, 1)
        assert "\n![](a.jpg)\n" in session.get(1) and upright_and_bare(*images(session)[1])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_files_past_a_limit_are_refused_and_the_text_comes_back(site, owner, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10**6)
    for files, why in [
        ({"a.png": claiming(11_000, 10_001)}, "110 megapixels"),
        ({"a.txt": claiming(10**6, 10**6)}, "110 megapixels"),
        ({"a.jpg": b"no picture"}, "cannot be read"),
        ({"a.jpg": b""}, "empty"),
        ({"a.mov": bytes(5 * 10**6)}, "limit of 1 MB for a file"),
        ({f"{number}.txt": b"a" for number in range(50)}, "limit of 50 files"),
    ]:
        refused = send(owner, "/day/today/write", {"good.jpg": photo()} | files, content="Kept words.")
        assert refused.status_code == 400 and why in refused.text and "Kept words." in refused.text
    assert send(owner, "/day/today/write", {"good.jpg": photo()}, readers="open:nobody").status_code >= 400
    # Both are answered before any of the body is sent. A stranger may not send even 5 MB.
    for cookies, size, status in ((owner.cookies, 255 * 10**6, 400), ({}, 5 * 10**6, 403)):
        headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": size}
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        with closing(HTTPConnection(site.url.removeprefix("http://"), timeout=60)) as wire:
            wire.request("POST", "/app/day/today/write", headers=headers)
            assert wire.getresponse().status == status
    assert owner.get("/entry/1").status_code == 404 and not [*site.home.config_file.folder.glob("attachments/*")]


def test_an_upload_link_survives_a_preview_and_a_refusal_and_then_works_once(site):
    with site.mcp(site.key("privileged")) as session, Reader(site) as phone:
        session.write("Walnuts.")
        link = link_for(session)
        assert phone.head(link).status_code == 200 and 'type="file"' in phone.read(link)
        assert [phone.post(link, files=sent).status_code for sent in (None, {"files": ("a.jpg", b"no")})] == [400, 400]
        files = [("files", (f"{blue}.jpg", photo(blue=blue) + bytes(500_000))) for blue in range(150, 250, 10)]
        assert "10 photos" in phone.post(link, files=files, data={"captions": "The tree"}).text
        assert phone.get(link).status_code == phone.post(link, files=files[:1]).status_code == 403
        assert "/sign-in" in phone.get("/entry/1").url.path
        text, first = images(session)
        assert "Photo 1 of 10: The tree" in text and "offset=8" in text
        assert (len(first), len(images(session, offset=8)[1])) == (8, 2)


@pytest.mark.parametrize("end", ["time", "key", "login", "secret", "scope", "restricting"])
def test_an_upload_link_ends_with_what_it_was_made_by(site, clock, end):
    home = site.home
    written(home, "Walnuts.", {}, scope="orchard")
    with site.mcp(site.log_in().access if end == "login" else site.key()) as session, Reader(site) as phone:
        link = link_for(session, secret=OWNER if end == "secret" else ORCHARD)
        assert phone.get(link).status_code == 200
        {
            "time": lambda: clock.advance(minutes=30),
            "key": lambda: keys.revoke(home.gate, THE_OWNER, 1),
            "login": lambda: oauth.revoke(home.gate, THE_OWNER, 1),
            "secret": lambda: secrets.renew(home.config_file, home.db, secrets.KEYS),
            "scope": lambda: scopes.remove(home.gate, THE_OWNER, "orchard"),
            "restricting": lambda: entries.update(home, THE_OWNER, 1, restricted=True),
        }[end]()
        assert phone.post(link, files={"files": ("a.jpg", photo())}).status_code == 403 and names(home) == []


def test_the_commands_attach_files_and_a_link_over_stdio_says_how_to_open_it(folder, tmp_path):
    (note := tmp_path / "note.m4a").write_bytes(mp4(b"soun"))
    said = recall("write", "--attach", HEIC, "--attach", note).stdout
    assert "1 photo and 1 voice note" in said and f'recall redate 1 "{TAKEN}"' in said
    assert "[Photo: sideways.heic]\n[Voice note: note.m4a]" in recall("day").stdout
    assert "is not there" in recall("write", "Lost?", "--attach", tmp_path / "no.jpg", fails=True).stderr
    assert recall_json("write", "Words.", "--attach", note)["content"] == "Words."
    assert recall_json("attach", 2, HEIC, "--caption", "Heron")["content"] == "Words.\n\n![Heron](sideways.heic)"
    with in_process(folder) as session:
        assert session.find("heron") == [2]
        reply = session.call("diary", action="attach", id=2)
    assert "http://127.0.0.1:3000/app/upload/" in reply and "`recall web`" in reply and "recall attach 2 FILE" in reply


def test_an_import_reads_each_photo_once(tmp_path, monkeypatch):
    opened, real = [], Member.open
    monkeypatch.setattr(Member, "open", lambda member: opened.append(member.suffix) or real(member))
    listed = [{"identifier": f"P{number}", "md5": f"m{number}", "type": "jpeg"} for number in range(3)]
    journal = json.dumps({"entries": [{"creationDate": "2025-03-10T10:00:00Z", "text": "Lake", "photos": listed}]})
    imported(zipped(tmp_path / "a.zip", {"J.json": journal} | {f"photos/m{n}.jpeg": photo() for n in range(3)}))
    assert opened.count(".jpeg") == 3
