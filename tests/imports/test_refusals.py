import pytest

from tests.support.diary_exports import file, written
from tests.support.importing import refusal, zipped

COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.doc", COMPOUND, ("old kind", ".docx")),
        ("a.docx", COMPOUND, ("password", ".docx")),
        ("a.docx", "BEGIN", ("Word document", "Save it again")),
        ("a.xlsx", COMPOUND + "EncryptedPackage".encode("utf-16-le"), ("workbook with a password", "Save a copy")),
        ("a.xlsx", "BEGIN", ("workbook", ".xlsx")),
        ("a", "%PDF-1.7\n2025-03-10\nA", ("a PDF", "copy its text")),
        ("a.txt", "{\\rtf1\n10.3.2025\nA}", ("RTF", ".docx")),
        ("a.pages", {"Index/Document.iwa": "x"}, ("Pages document", ".docx")),
        ("a.zip", {"recall-bundle.json": "{}", "prompt.md": "2025-03-10\nA"}, ("backup", "recall restore")),
        ("a.age", "age-encryption.org/v1\n", ("encrypted backup", "recall restore")),
        ("a.json", '[{"x": 1}]', ("JSON", "list of entries")),
    ],
)
def test_a_refusal_says_what_the_file_is_and_what_to_do(tmp_path, name, content, words):
    path = zipped(tmp_path / name, content) if isinstance(content, dict) else file(tmp_path, name, content)
    said = refusal("import", path)
    assert all(word in said for word in words), said
    assert written() == []
