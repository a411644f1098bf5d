"""Arguments as hosts and models really send them. Only what the schema would refuse is mended; the gate judges all."""

import ast
import contextlib
import json
from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]

NOT_GIVEN = ("", "null", "none", "undefined")
MAX_CHARACTERS = 20_000  # of a value inside a string
MAX_DEPTH = 8
_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def as_meant(arguments: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """Without the placeholders for what is not given, and with values that came inside strings taken out."""
    return _mend_fields(arguments, schema, schema.get("$defs", {}), 0)


def _mend_fields(given: Mapping[str, Any], schema: Schema, definitions: Schema, depth: int) -> dict[str, Any]:
    mended = {}
    for name, value in given.items():
        field = schema.get("properties", {}).get(name)
        if field is None:
            mended[name] = value
        elif name in schema.get("required", ()) or not _is_placeholder(value, _forms(field, definitions)):
            mended[name] = _mend(value, field, definitions, depth)
    return mended


def _forms(schema: Schema, definitions: Schema) -> dict[str, Schema]:
    """What a value may be, by its JSON type. Empty if the schema does not say."""
    if "$ref" in schema:
        schema = definitions.get(schema["$ref"].rpartition("/")[2], {})
    if "anyOf" in schema:
        choices = [_forms(choice, definitions) for choice in schema["anyOf"]]
        return {kind: form for choice in choices for kind, form in choice.items()} if all(choices) else {}
    kind = schema.get("type")
    return {"number" if kind == "integer" else kind: schema} if isinstance(kind, str) else {}


def _is_placeholder(value: object, forms: Mapping[str, Schema]) -> bool:
    if value is None:
        return bool(forms) and "null" not in forms
    if isinstance(value, str) and forms:
        text = forms.get("string")
        if text is not None and (value in text["enum"] if "enum" in text else not text.get("minLength")):
            return False
        return value.strip().lower() in NOT_GIVEN or (value.strip() == "[]" and _is_placeholder([], forms))
    if isinstance(value, list | dict) and not value and forms:
        form = forms.get(_JSON_TYPES[list if isinstance(value, list) else dict])
        return form is None or bool(form.get("minItems"))
    return False


def _mend(value: Any, schema: Schema, definitions: Schema, depth: int) -> Any:
    forms = _forms(schema, definitions)
    if not forms or depth > MAX_DEPTH:
        return value
    if isinstance(value, str) and "string" not in forms:
        inner = _unquote(value)
        if _JSON_TYPES.get(type(inner)) in forms.keys() - {"null"} or (isinstance(inner, str) and inner != value):
            return _mend(inner, schema, definitions, depth + 1)
        if "string" in _forms(forms.get("array", {}).get("items", {}), definitions):
            return [word.strip() for word in value.split(",")]
    elif isinstance(value, list) and "array" in forms:
        places, rest = forms["array"].get("prefixItems", []), forms["array"].get("items", {})
        kinds = [*places, *[rest] * len(value)]
        return [_mend(item, kind, definitions, depth + 1) for item, kind in zip(value, kinds, strict=False)]
    elif isinstance(value, dict) and "object" in forms:
        return _mend_fields(value, forms["object"], definitions, depth + 1)
    elif isinstance(value, int | float | list | dict) and forms.keys() - {"null"} == {"string"}:
        with contextlib.suppress(TypeError, ValueError, RecursionError):  # a host has parsed what was meant as text
            return json.dumps(value, ensure_ascii=False)
    return value


def _unquote(text: str) -> Any:
    """The value that the text spells in JSON or in Python, or else the text."""
    for parse in (json.loads, ast.literal_eval) if len(text) <= MAX_CHARACTERS else ():
        with contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = parse(text.strip())
            return list(value) if isinstance(value, tuple) else value
    return text
