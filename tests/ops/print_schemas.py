"""Prints what print_operators.cc should, from the onnx package."""

import re

import onnx

FORMS = ["", "sequence<", "optional<", "optional<sequence<", "sparse ", "map<int64,", "map<string,"]
FORMS += ["sequence<map<int64,", "sequence<map<string,"]


def in_our_words(text):
    """Return the place of a type in our lists, and its spelling."""
    *layers, element = re.findall(r"\w+", text)
    words = {"seq": "sequence<", "optional": "optional<", "sparse_tensor": "sparse ", "map": "map<"}
    opening = "".join(words.get(layer, layer + ",") for layer in layers if layer != "tensor")
    place = FORMS.index(opening), onnx.TensorProto.DataType.Value(element.upper())
    return place, opening + element + ">" * opening.count("<")


for schema in onnx.defs.get_all_schemas_with_history():
    counts = schema.min_input, schema.max_input, schema.min_output, schema.max_output
    head = schema.domain, schema.name, schema.since_version, *counts, int(schema.deprecated)
    parts = [" ".join(map(str, head))]
    allowed = {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints}
    for parameter in (*schema.inputs, *schema.outputs):
        is_variadic = parameter.option.name == "Variadic"
        flags = (
            parameter.option.name == "Optional",
            is_variadic,
            parameter.is_homogeneous or not is_variadic,
        )
        types = sorted(
            set(map(in_our_words, allowed.get(parameter.type_str, [parameter.type_str])))
        )
        marks = "".join(str(int(flag)) for flag in flags)
        parts.append(f"{parameter.name} {marks} {', '.join(text for _, text in types)}")
    for name, attribute in sorted(schema.attributes.items()):
        default = "".join(f"{byte}." for byte in attribute._default_value)
        parts.append(f"{name} {int(attribute.type)} {int(attribute.required)} {default}")
    print("|".join(parts))
