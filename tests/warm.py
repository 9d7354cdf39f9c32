"""Imported by the process that commands are forked from, so that each does not load these again."""

from diary.config import Config
from diary.search import terms

Config.model_validate({})
# Too short to tell its language, so it is looked up in every dictionary that writing needs.
terms.analyse("walnut", ())
