import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diary.health import dose_parser, drugs

READINGS = {
    "2x Ibalgin 400": [("ibuprofen", "nsaid", "2x 400")],
    "sumatriptan 50 mg + ibuprofen": [("sumatriptan", "triptan", "50 mg"), ("ibuprofen", "nsaid", "")],
    "Sumatriptan a ibuprofen": [("sumatriptan", "triptan", ""), ("ibuprofen", "nsaid", "")],
    "Cinie 0,5 tbl, Paralen, 500 mg": [("sumatriptan", "triptan", "0,5 tbl"), ("paracetamol", "paracetamol", "500 mg")],
    "0,5 tbl": [("unnamed", None, "0,5 tbl")],
    "ibuprofen 400 + paracetamol 500": [("ibuprofen", "nsaid", "400"), ("paracetamol", "paracetamol", "500")],
    "sumatriptan 2x ibuprofen": [("sumatriptan", "triptan", ""), ("ibuprofen", "nsaid", "2x")],
    "ibalgin plus zomig": [("ibuprofen", "nsaid", ""), ("zolmitriptan", "triptan", "")],
    "Treximet": [("sumatriptan", "triptan", ""), ("naproxen", "nsaid", "")],
    "paracetamol, codeine": [("paracetamol", "paracetamol", ""), ("codeine", "opioid", "")],
    "Imigran (sumatriptan) 50mg at 14:30": [("sumatriptan", "triptan", "50mg")],
    "half a tablet of Zomig": [("zolmitriptan", "triptan", "half")],
    "topiramát 25 mg/day": [("topiramate", "preventive", "25 mg")],
    "vitamin B2 400 mg": [("riboflavin", "preventive", "400 mg")],
    "Zorblax 20 mg didn't help": [("zorblax", None, "20 mg")],
    "Tylenol 3 tablets": [("paracetamol", "paracetamol", "3 tablets")],
    "Tylenol 325": [("paracetamol", "paracetamol", "325")],
    "2x Tylenol #3": [("paracetamol/codeine", "combination", "2x")],
    "Nuromol": [("ibuprofen", "nsaid", ""), ("paracetamol", "paracetamol", "")],
    "půlka Frovamenu": [("frovatriptan", "triptan", "půlka")],
    "dva Feminax Ultra": [("naproxen", "nsaid", "dva")],
    "Goody's": [("aspirin/paracetamol/caffeine", "combination", "")],
    "BC powder": [("aspirin/caffeine", "combination", "")],
    "donitriptanu": [("donitriptan", "triptan", "")],
}
SAME_DRUG = {
    "paracetamol/codeine": "paracetamol/codeine|codeine + paracetamol|paracetamol s kodeinem|Co-codamol|Korylan"
    "|Tylenol 3|Tylenol No. 3|Spasmopan|Boots Migraine Relief",
    "aspirin/paracetamol/caffeine": "Excedrin|Excedrin (aspirin, paracetamol, caffeine)|aspirin-acetaminophen-caffeine",
    "ibuprofen/codeine": "Nurofen Plus",
    "paracetamol/caffeine": "Panadol Extra|paralen extra|Solpadeine Headache",
    "sumatriptan": "IMIGRAN|s Imigranem|půl Cinie|sumatriptanu|sumatriptam|no relief from Imitrex|sumatriptan, helped",
    "ibuprofen": "dva ibalginy|ibalginek|ibuprofen400mg|no triptan, just Advil|brufen instead of sumatriptan|ibáč",
    "diclofenac": "diklofenak|Voltarenu",
    "drotaverine": "No-Spa",
}


@pytest.mark.parametrize("text", READINGS)
def test_a_dose_has_a_drug_a_class_and_an_amount(text):
    assert [(dose.drug.name, dose.drug.drug_class, dose.amount) for dose in dose_parser.read(text)] == READINGS[text]


@pytest.mark.parametrize("name", SAME_DRUG)
def test_brands_cases_and_slips_are_one_drug(name):
    for text in SAME_DRUG[name].split("|"):
        assert [dose.drug.name for dose in dose_parser.read(text)] == [name], text


@pytest.mark.parametrize(
    "text", ["", "-", "0", "none", "N/A", "No medication", "nic", "bez léků", "léky žádné", "didn't take a triptan"]
)
def test_nothing_taken_is_no_dose(text):
    assert dose_parser.read(text) == ()


def test_every_name_in_the_table_reads_as_its_own_drug():
    for name, meant in drugs._names().items():
        assert tuple(dose.drug for dose in dose_parser.read(name)) == meant, name


def test_ordinary_words_are_no_drugs():
    words = "kino emerge normal travel relax general magnet tropical parallel analysis panel aura motor coffee stadion"
    assert dose_parser.known_in(words)[0] == []


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from([*"(),/+-x2 a", "plus", "no", "aspirin", "kofein", "foo", "ß", "\u0301", "\u00ad"])))
def test_any_text_is_read_into_parts_of_itself(pieces):
    for text in ("".join(pieces), " ".join(pieces)):
        assert all(dose.text in text and dose.drug.name for dose in dose_parser.read(text))
