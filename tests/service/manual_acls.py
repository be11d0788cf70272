"""The ACLs of docs/security.md, read from the page so that it cannot drift from what is tested."""

import argparse
import re
from pathlib import Path

from confluent_kafka.admin import AclBinding, AclOperation, AclPermissionType, ResourcePatternType, ResourceType

from tests.servers.secured_kafka import USER

SECTION = (Path(__file__).parents[2] / "docs" / "security.md").read_text().partition("## ACLs")[2].partition("\n## ")[0]
_RESOURCES = ("topic", "group", "transactional-id")


def commands(input_topic, output_topic):
    """The arguments of the required commands, and those of the optional ones."""
    text = SECTION.replace("articles", input_topic).replace("assignments", output_topic)
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    return [[line.split() for line in re.findall(r"^\$allow (.+)", block, re.MULTILINE)] for block in blocks]


def grants(lines):
    """Each as (kind of resource, name, pattern type, operation)."""
    parser = argparse.ArgumentParser()
    for option in ("operation", *_RESOURCES):
        parser.add_argument(f"--{option}", dest=option, action="append", default=[])
    parser.add_argument("--resource-pattern-type", dest="pattern", default="literal")
    return {
        (kind, name, given["pattern"], operation)
        for given in (vars(parser.parse_args(line)) for line in lines)
        for kind in _RESOURCES
        for name in given[kind]
        for operation in given["operation"]
    }


def binding(kind, name, pattern, operation):
    return AclBinding(
        ResourceType[kind.upper().replace("-", "_")],
        name,
        ResourcePatternType[pattern.upper()],
        f"User:{USER}",
        "*",
        AclOperation[operation.upper().replace("CONFIGS", "_CONFIGS")],
        AclPermissionType.ALLOW,
    )
