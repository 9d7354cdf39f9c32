import fnmatch

from tests.canary import columns


def test_every_column_of_words_has_a_mark_or_a_reason(scene):
    columns.check(scene)


def test_every_reason_is_for_a_column_that_exists(scene):
    found = list(columns.textual(scene))
    assert [pattern for pattern in columns.patterns() if not fnmatch.filter(found, pattern)] == []
