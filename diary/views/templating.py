"""The template environment of the pages and of the chat's view."""

from typing import TYPE_CHECKING

from diary.views import charts
from diary.words import counted, long_date, one_line, short_date

if TYPE_CHECKING:
    from jinja2 import Environment


def environment(*packages: str) -> "Environment":
    """Make an environment with the templates of `packages`, and then those of this one."""
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    made = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in (*packages, "diary.views")]),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        auto_reload=False,
    )
    made.filters.update(long_date=long_date, short_date=short_date, counted=counted, one_line=one_line)
    made.globals["title_of"] = charts.title
    return made
