"""A client that holds every exchange to the OpenAPI description."""

import json
from urllib.parse import quote

import pytest
from django.test import Client
from jsonschema import Draft202012Validator

from assay_site.models import ApiToken, Role
from portal.api.gateway import describe


def closed(schema):
    """So that a field which is answered, but not described, fails."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {"additionalProperties": False} if "properties" in schema else {}
    return strict | {name: closed(each) for name, each in schema.items()}


NAMES = ("study", "monitor", "pack")
DESCRIPTION = json.loads(json.dumps(describe()))
STRICT = closed(DESCRIPTION["components"])


def check(value, part, components):
    schema = part["content"]["application/json"]["schema"] | {"components": components}
    Draft202012Validator(schema).validate(value)


class Api:
    """`api("POST /studies/{study}/items", body, study="x")`. Other keywords go in the query."""

    def __init__(self, secret, seen):
        self.client, self.secret, self.seen = Client(enforce_csrf_checks=True), secret, seen

    def __call__(self, operation, body=None, **values):
        method, template = operation.split()
        names = {n: quote(values.pop(n)) for n in NAMES if f"{{{n}}}" in template}
        response = self.client.generic(
            method,
            "/api/v1" + template.format(**names),
            body if isinstance(body, bytes) else json.dumps(body),
            "application/json",
            headers={"Authorization": f"Bearer {self.secret}"},
            query_params=values,
        )
        described = DESCRIPTION["paths"][template][method.lower()]
        answer = described["responses"][str(response.status_code)]
        check(response.json(), answer, STRICT)
        assert all(response[header].isdecimal() for header in answer.get("headers", ()))
        if response.status_code < 300 and isinstance(body, dict):
            check(body, described["requestBody"], DESCRIPTION["components"])
        self.seen.add((operation, response.status_code))
        return response

    def holding(self, secret):
        return Api(secret, self.seen)


@pytest.fixture
def api(db):
    return Api(ApiToken.issue("pipeline"), set())


@pytest.fixture
def reader(api):
    return api.holding(ApiToken.issue("dashboard", Role.VIEWER))


ITEMS = "POST /studies/{study}/items"
RATINGS = "POST /studies/{study}/ratings"
STUDY = "GET /studies/{study}/verdict"
RESULTS = "POST /studies/{study}/results"
COMPARISON = "GET /studies/{study}/comparison"
OUTPUTS = "POST /packs/{pack}/outputs"
MAKE = "PUT /monitors/{monitor}"
RUNS = "POST /monitors/{monitor}/runs"
MONITOR = "GET /monitors/{monitor}/verdict"


def items(count=60):
    return [{"item": f"q{n}", "system": f"s{n % 2}", "text": f"Answer {n}."} for n in range(count)]


def ratings(rater, kind, wrong_every, count=60):
    return [
        {"item": f"q{n}", "rater": rater, "rater_kind": kind}
        | {"value": "pass" if (n % 3 > 0) != (n % wrong_every == 1) else "fail"}
        for n in range(count)
    ]


def run(number, level=70):
    scores = [level + (n * 7 + number * 3) % 11 for n in range(30)]
    golden = {"scores": [60 + n + (n + number) % 3 for n in range(12)], "items": list(range(12))}
    return {
        "run": f"night-{number}",
        "metrics": {"quality": {"scores": scores}},
        "golden": {"quality": golden | {"human": list(range(12))}},
        "stamps": {"model": "writer-1"},
    }
