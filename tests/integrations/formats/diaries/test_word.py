import io

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

from tests.support.diary_exports import attached, entries, warnings, written
from tests.support.importing import counts, imported, refusal


def document(*lines):
    made = docx.Document()
    for line in lines:
        made.add_paragraph(line)
    return made


def table(made, *rows):
    for row, texts in zip(made.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text


def test_every_word_that_a_document_shows_is_kept(tmp_path):
    made = document()
    made.add_heading("Můj deník 2025", 0)
    made.add_heading("Pondělí 10.\xa0března", 1)
    paragraph = made.add_paragraph("Sázela jsem ")
    made.add_comment(paragraph.runs, "Pozdě")
    for tag, inner in {
        "ins": "<w:r><w:t>fazole</w:t></w:r>",
        "del": "<w:r><w:delText>hrách</w:delText></w:r>",
        "r": "<w:pict><w:txbxContent><w:p><w:r><w:t>V rámečku</w:t></w:r></w:p></w:txbxContent></w:pict>",
    }.items():
        paragraph._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}>{inner}</w:{tag}>"))
    made.add_paragraph("mléko", "List Bullet")
    table(made, ("1.3.2025", "nájem"))
    paragraph = made.add_paragraph()
    paragraph.add_run("Úterý 11. března:").bold = True
    paragraph.add_run(" Déšť")
    Image.new("RGB", (1, 1)).save(picture := io.BytesIO(), "PNG")
    made.add_picture(picture)
    made.save(tmp_path / "a.docx")
    assert counts(imported(tmp_path / "a.docx", "--encoding", "cp1250")) == (2, 0, 0)
    assert written() == [
        ("2025-03-10T12:00", "Sázela jsem fazole\n\nComment: Pozdě\n\nV rámečku\n\n- mléko\n\n| 1.3.2025 | nájem |"),
        ("2025-03-11T12:00", "Déšť\n\n![](image1.png)"),
    ]
    assert attached(entries()[1]) == ["image1.png"]


def test_a_folder_may_have_days_as_file_names_or_as_rows(tmp_path):
    (folder := tmp_path / "in").mkdir()
    document("Beans").save(folder / "10. března 2025.docx")
    document("Flour").save(folder / "recipes.docx")
    table(made := document(), ("Date", "Sky", "Notes"), ("March 11, 2025", "grey", "Rain"))
    made.save(folder / "diary.docx")
    assert "recipes.docx" in warnings(imported(folder))
    assert written() == [("2025-03-10T12:00", "Beans"), ("2025-03-11T12:00", "Sky: grey\n\nNotes: Rain")]
    assert "no dates as headings" in refusal("import", folder / "recipes.docx")
