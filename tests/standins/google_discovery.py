"""Checks a body against Google's discovery document, which is not JSON Schema."""

import json
import re
from functools import cache

from tests.support import ROOT

DOCUMENT = ROOT.parent / "shared" / "reference" / "google-health-v4.discovery.json"

_TEXT_FORMATS = {
    "int64": r"-?\d+",
    "google-duration": r"-?\d+(\.\d+)?s",
    "google-datetime": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z",
}
_TYPES = {"object": (dict,), "array": (list,), "string": (str,), "boolean": (bool,), "integer": (int,)}


@cache
def schemas():
    return json.loads(DOCUMENT.read_text())["schemas"]


def faults(name, value):
    return list(_faults({"$ref": name}, value, name))


def _faults(schema, value, place):
    schema = schemas()[schema["$ref"]] if "$ref" in schema else schema
    if schema["type"] == "number":
        if type(value) not in (int, float) and value != "NaN":
            yield f"{place} is no number"
    elif type(value) not in _TYPES[schema["type"]]:
        yield f"{place} is no {schema['type']}"
    elif isinstance(value, dict):
        for key, member in value.items():
            if key in schema["properties"]:
                yield from _faults(schema["properties"][key], member, f"{place}.{key}")
            else:
                yield f"{place}.{key} is unknown"
    elif isinstance(value, list):
        for item in value:
            yield from _faults(schema["items"], item, f"{place}[]")
    elif isinstance(value, str):
        well_formed = re.fullmatch(_TEXT_FORMATS.get(schema.get("format"), ".*"), value)
        if not well_formed or value not in schema.get("enum", [value]):
            yield f"{place} cannot be {value}"
