from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from diary.search import terms

fragments = st.sampled_from(
    ["word ", "Stop. ", "\n", "\r\n\r\n", "北京。", "x" * 300, "ž" * 200, "long line " * 40, " " * 300]
)


@given(st.lists(fragments, max_size=40).map("".join))
def test_passages_are_short_in_order_and_leave_nothing_out(text):
    spans = terms.passages(text)
    covered = {at for start, stop in spans for at in range(start, stop)}
    assert all(at in covered for at, letter in enumerate(text) if not letter.isspace())
    assert all(len("".join(text[start:stop].split()).encode()) <= 600 for start, stop in spans)
    assert all(before[0] < after[0] and before[1] < after[1] for before, after in pairwise(spans))


def test_passages_overlap_within_a_paragraph_and_end_with_it():
    lines = [f"Line {n} " + "word " * 30 + "end." for n in range(3)]
    text = "\n".join(lines) + "\n" + lines[0] + "\n\nAnother subject."
    assert [text[start:stop].splitlines() for start, stop in terms.passages(text)] == [
        lines,
        [lines[2], lines[0]],
        ["Another subject."],
    ]
