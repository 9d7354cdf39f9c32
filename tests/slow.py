"""Which tests are slow. A plain run leaves them out, and `--slow` runs only them."""

import inspect
from collections import defaultdict

import pytest
from hypothesis import is_hypothesis_test

SLOW_FIXTURES = {"browser", "default_model_folder"}
# Of a table whose every case sets something up, a plain run has the last cases, where a new one is added.
QUICK_CASES = 3
# Who may see what is always checked in full.
WHOLE_TABLES = {"access", "canary"}


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="Run only the slow tests, which a plain run leaves out.")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in _slow_by_kind(items):
        item.add_marker("slow")
    if config.option.slow or _is_plain_run(config):
        kept, left = [], []
        for item in items:
            (kept if bool(item.get_closest_marker("slow")) == config.option.slow else left).append(item)
        items[:] = kept
        config.hook.pytest_deselected(items=left)


def pytest_terminal_summary(terminalreporter, config):
    if _is_plain_run(config):
        terminalreporter.write_line("The slow tests were left out. `scripts/test --slow` runs them.")


def _is_plain_run(config):
    """Whether nothing on the command line chooses tests."""
    option = config.option
    return not (option.slow or option.file_or_dir or option.keyword or option.markexpr or getattr(option, "lf", False))


def _slow_by_kind(items):
    tables = defaultdict(list)
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames) or is_hypothesis_test(item.function):
            yield item
        elif hasattr(item, "callspec") and item.path.parent.name not in WHOLE_TABLES:
            tables[item.function].append(item)
    for function, cases in tables.items():
        takes_a_fixture = inspect.signature(function).parameters.keys() - cases[0].callspec.params.keys()
        if takes_a_fixture:
            yield from cases[:-QUICK_CASES]
