"""Holds requests to GitHub's published OpenAPI description, the npm package @octokit/openapi."""

import json
import os
import re
from functools import cache
from pathlib import Path

from openapi_schema_validator import OAS30Validator

VARIABLE = "ASSAY_TEST_GITHUB_OPENAPI"


@cache
def description():
    path = os.environ.get(VARIABLE)
    return json.loads(Path(path).read_bytes()) if path else None


def resolved(part):
    while "$ref" in part:
        target = description()
        for key in part["$ref"].split("/")[1:]:
            target = target[key]
        part = target
    return part


@cache
def operations(method):
    """(pattern, operation), those with the fewest path parameters first."""
    found = []
    for template, methods in description()["paths"].items():
        if template.startswith("/repos/") and (operation := methods.get(method.lower())):
            parameters = [resolved(p) for p in operation.get("parameters", ())]
            spanning = {p["name"] for p in parameters if p.get("x-multi-segment")}
            segments = [
                re.escape(s) if "{" not in s else ".+" if s[1:-1] in spanning else "[^/]+"
                for s in template.split("/")
            ]
            found.append((template.count("{"), re.compile("/".join(segments)), operation))
    return [entry[1:] for entry in sorted(found, key=lambda entry: entry[0])]


def breaches(method, path, query, body):
    """Every way in which a request departs from the description."""
    operation = next((op for pattern, op in operations(method) if pattern.fullmatch(path)), None)
    if operation is None:
        return ["there is no such operation"]
    parameters = map(resolved, operation.get("parameters", ()))
    schemas = {p["name"]: p["schema"] for p in parameters if p["in"] == "query"}
    found = [f"unknown parameter {name}" for name in query if name not in schemas]
    for name in query.keys() & schemas.keys():
        value = int(query[name]) if schemas[name]["type"] == "integer" else query[name]
        found += _errors(schemas[name], value)
    if "requestBody" not in operation:
        return found + ["a body where none is taken"] * (body is not None)
    schema = operation["requestBody"]["content"]["application/json"]["schema"]
    unknown = set(body or ()) - set(schema["properties"])
    return found + _errors(schema, body) + [f"unknown field {name}" for name in unknown]


def _errors(schema, value):
    validator = OAS30Validator(schema | {"components": description()["components"]})
    return [error.message for error in validator.iter_errors(value)]
