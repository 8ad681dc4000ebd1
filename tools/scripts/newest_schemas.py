"""The operator schemas of the newest onnx, for a process that has imported an older one.

ONNXLIGHT_NEWEST_ONNX names the folder of that package, as tools/scripts/setup.sh leaves it.
"""

import os
import pickle
import subprocess
import sys
from functools import cache
from types import SimpleNamespace
from typing import Any

import onnx


def fields(source: object, names: str, **more: object) -> SimpleNamespace:
    return SimpleNamespace(**{name: getattr(source, name) for name in names.split()}, **more)


def describe_port(port: Any) -> SimpleNamespace:
    return fields(port, "name type_str", is_variadic=port.option.name == "Variadic")


def describe_attribute(attribute: Any) -> SimpleNamespace:
    stated = attribute.default_value
    default = onnx.helper.get_attribute_value(stated) if stated.type else None
    return SimpleNamespace(type=int(attribute.type), default=default)


def describe(schema: Any) -> SimpleNamespace:
    return fields(
        schema,
        "domain name since_version deprecated max_input",
        inputs=list(map(describe_port, schema.inputs)),
        outputs=list(map(describe_port, schema.outputs)),
        attributes={name: describe_attribute(each) for name, each in schema.attributes.items()},
        type_constraints=[
            fields(each, "type_param_str allowed_type_strs") for each in schema.type_constraints
        ],
    )


@cache
def newest_schemas() -> list[SimpleNamespace]:
    """Return every version of every operator, oldest first."""
    environment = os.environ | {"PYTHONPATH": os.environ["ONNXLIGHT_NEWEST_ONNX"]}
    schemas = pickle.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    return sorted(schemas, key=lambda schema: schema.since_version)


if __name__ == "__main__":
    pickle.dump(list(map(describe, onnx.defs.get_all_schemas_with_history())), sys.stdout.buffer)
