"""The published JSON Schemas, closed so that a field which they do not describe fails too."""

import functools
import json
from pathlib import Path

from jsonschema import Draft202012Validator


@functools.cache
def schema(name):
    def closed(node):
        return node | {"additionalProperties": False} if "required" in node else node

    text = (Path(__file__).parents[1] / "schemas" / f"{name}.schema.json").read_text()
    Draft202012Validator.check_schema(json.loads(text))
    return json.loads(text, object_hook=closed)


def validate(name, instances):
    assert instances, f"there is no {name} to check"
    validator = Draft202012Validator(schema(name))
    for instance in instances:
        validator.validate(instance)
