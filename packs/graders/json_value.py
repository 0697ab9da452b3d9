"""The answer is JSON that fits a schema, equals the expected value, or both."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from assay.tables import Table
from assay.tables.cells import quoted, storable
from packs.graders.protocol import Grader, Mark, Row, Settings, compiled
from packs.pack import Pack, PackError, text_of

FENCED = re.compile(r"```(?:json)?[ \t]*\r?\n(.*?)```", re.DOTALL | re.IGNORECASE)


class JsonValue(Grader):
    keys = ("schema", "field")
    needs_expected = False

    def configure(self, settings: Settings, pack: Pack, table: Table) -> None:
        self.field, schema = settings.text("field"), settings.values.get("schema")
        if self.field and not self.column:
            settings.refuse("expected", "the column that the field is held against")
        if isinstance(schema, str):
            is_inline = schema.lstrip().startswith("{")
            try:
                schema = _parsed(
                    schema if is_inline else text_of(pack.files, schema, "", "a schema")
                )
            except PackError:
                raise
            except ValueError as error:
                raise PackError(f"The grader's schema is not valid JSON: {error}.") from None
        self.validator = None if schema is None else _validator(schema)

    def flaw_in(self, expected: str) -> str:
        if self.column and not self.field and not is_json(expected):
            return f"The expected answer {quoted(expected)} is not JSON."
        return ""

    def example(self, row: Row) -> str | None:
        return None if self.field else super().example(row)

    def marks(self, answers: Sequence[tuple[Row, str]]) -> list[Mark]:
        return [self._held(answer, self.expected(row)) for row, answer in answers]

    def _held(self, answer: str, expected: str) -> Mark:
        from referencing.exceptions import Unresolvable

        fenced = None if answer.startswith(("{", "[", '"')) else FENCED.findall(answer)
        try:
            value = _parsed(fenced[-1] if fenced else answer)
        except ValueError as error:
            return Mark(0.0, f"No answer was found: the reply is not JSON ({error}).", None)
        try:
            if self.validator and (broken := next(self.validator.iter_errors(value), None)):
                return Mark(0.0, f"{broken.json_path} breaks the schema: {broken.message}.", answer)
            for name in filter(None, self.field.split(".")):
                value = value[int(name) if isinstance(value, list) else name]
            is_right = not self.column or _is_same(value, self._wanted(expected, value))
        except (Unresolvable, PackError) as error:
            return Mark(None, f"The schema cannot be applied: {error}")
        except (LookupError, TypeError, ValueError):
            return Mark(0.0, f"No answer was found: the JSON has no {self.field}.", None)
        except RecursionError:
            return Mark(0.0, "No answer was found: the JSON is nested too deeply.", None)
        read = storable(json.dumps(value, ensure_ascii=False))
        return Mark(float(is_right), "" if is_right else f"{quoted(read)} is not expected.", read)

    def _wanted(self, expected: str, value: Any) -> Any:
        """A field's expected text needs no quotes."""
        is_text = self.field and (value == expected or not is_json(expected))
        return expected if is_text else _parsed(expected)


def is_json(text: str) -> bool:
    try:
        _parsed(text)
    except ValueError:
        return False
    return True


def _parsed(text: str) -> Any:
    def refuse(word: str) -> NoReturn:
        raise ValueError(f"{word} is not a JSON number")

    try:
        return json.loads(text, parse_constant=refuse)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _is_same(one: Any, other: Any) -> bool:
    """As `==`, but true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def _validator(schema: Any) -> Any:
    """One that fetches nothing and matches patterns with RE2."""
    import jsonschema
    from referencing import Registry

    def pattern(validator: Any, wanted: str, value: Any, _: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not compiled(wanted).search(storable(value)):
            yield jsonschema.ValidationError(f"{quoted(value)} does not match {wanted!r}")

    if not isinstance(schema, dict):
        raise PackError("pack.toml: schema must be a table, or name a JSON file in the pack.")
    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        draft.check_schema(schema, format_checker=None)
        own = _vetted(schema)
    except (jsonschema.SchemaError, RecursionError) as error:
        cause = getattr(error, "message", "it is nested too deeply")
        raise PackError(f"The grader's schema is not a JSON Schema: {cause}.") from None
    return jsonschema.validators.extend(draft, {"pattern": pattern})(own, registry=Registry())


def _vetted(part: Any) -> Any:
    """Without `$schema`, which would bring back the validator that uses Python's patterns."""
    if isinstance(part, list):
        return list(map(_vetted, part))
    if not isinstance(part, dict):
        return part
    if isinstance(part.get("pattern"), str):
        compiled(part["pattern"])
    if "patternProperties" in part:
        raise PackError("A schema cannot use patternProperties. Use propertyNames with a pattern.")
    if isinstance(part.get("$ref"), str) and not part["$ref"].startswith("#"):
        raise PackError(f"The schema refers to {quoted(part['$ref'])}. Put that under its $defs.")
    return {k: _vetted(v) for k, v in part.items() if k != "$schema" or not isinstance(v, str)}
