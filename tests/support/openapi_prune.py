"""Cut GitHub's OpenAPI description down to the answers of the routes that rehearsal serves.

    npm pack @octokit/openapi@24.0.0 && tar xf octokit-openapi-24.0.0.tgz
    python -m tests.support.openapi_prune package/generated/api.github.com.json

It writes openapi.json, which is under the licence in openapi.LICENSE.
"""

import json
import sys
from pathlib import Path

from tests.support.openapi import DOCUMENT, SERVED

KEPT = {"type", "enum", "required", "minLength", "maxLength", "pattern"}
ALTERNATIVES = {"allOf", "anyOf", "oneOf"}
NULL_IN_PRACTICE = [("pull-request-review-comment", "line")]
"""GitHub sends null in these fields, although its description doesn't allow that."""


class Pruner:
    def __init__(self, source):
        self.source = source
        self.schemas = {}
        for name, field in NULL_IN_PRACTICE:
            source["components"]["schemas"][name]["properties"][field]["nullable"] = True

    def answers(self, operation):
        """Each documented status, with the schema of its body or None."""
        method, path = operation.split()
        answers = {}
        for status, response in self.source["paths"][path][method.lower()]["responses"].items():
            if "$ref" in response:
                response = self.source["components"]["responses"][name_in(response)]
            schema = response.get("content", {}).get("application/json", {}).get("schema")
            answers[status] = schema and self.schema(schema)
        return answers

    def schema(self, node, closed=True):
        """As JSON Schema. A closed object refuses unlisted fields, which catches a misspelt one."""
        if "$ref" in node:
            return self.reference(name_in(node), closed)
        pruned = {key: node[key] for key in node.keys() & KEPT}
        for key in node.keys() & ALTERNATIVES:
            pruned[key] = [self.schema(each, closed and key != "allOf") for each in node[key]]
        if "items" in node:
            pruned["items"] = self.schema(node["items"])
        if "properties" in node:
            # Some fields are required without being listed.
            fields = {name: {} for name in node.get("required", ())} | node["properties"]
            pruned["properties"] = {name: self.schema(field) for name, field in fields.items()}
            if closed and fields and not node.get("additionalProperties"):
                pruned["additionalProperties"] = False
        return {"anyOf": [pruned, {"type": "null"}]} if node.get("nullable") else pruned

    def reference(self, name, closed):
        key = name if closed else f"open-{name}"
        if key not in self.schemas:
            self.schemas[key] = None  # a schema may refer to itself
            self.schemas[key] = self.schema(self.source["components"]["schemas"][name], closed)
        return {"$ref": f"#/$defs/{key}"}


def name_in(node):
    return node["$ref"].rpartition("/")[2]


def one_a_line(mapping):
    rows = (
        f"{json.dumps(key)}:{json.dumps(value, sort_keys=True, separators=(',', ':'))}"
        for key, value in sorted(mapping.items())
    )
    return "{\n" + ",\n".join(rows) + "\n}"


if __name__ == "__main__":
    pruner = Pruner(json.loads(Path(sys.argv[1]).read_bytes()))
    operations = one_a_line({operation: pruner.answers(operation) for operation in SERVED.values()})
    DOCUMENT.write_text(f'{{"operations":{operations},\n"$defs":{one_a_line(pruner.schemas)}}}\n')
