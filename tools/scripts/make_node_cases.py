"""Write the node cases of the onnx package, whose wheel no longer holds them, into a folder."""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases


def message_of(value: Any, info: onnx.ValueInfoProto) -> Any:
    if isinstance(value, onnx.TensorProto):
        return value
    converters: dict[str, Any] = {
        "map_type": numpy_helper.from_dict,
        "sequence_type": numpy_helper.from_list,
        "optional_type": numpy_helper.from_optional,
        "tensor_type": numpy_helper.from_array,
    }
    return converters[str(info.type.WhichOneof("value"))](value, info.name)


def write_case(case: Any, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "model.onnx").write_bytes(case.model.SerializeToString())
    (folder / "data.json").write_text(json.dumps({"rtol": case.rtol, "atol": case.atol}))
    graph = case.model.graph
    for number, (inputs, outputs) in enumerate(case.data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        for kind, values, infos in (
            ("input", inputs, graph.input),
            ("output", outputs, graph.output),
        ):
            for index, value in enumerate(values):
                message = message_of(value, infos[index])
                (data / f"{kind}_{index}.pb").write_bytes(message.SerializeToString())


def main() -> None:
    target = Path(sys.argv[1])
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        cases = collect_testcases(None)  # type: ignore[arg-type]
    # Under another name until it is whole.
    partial = target.with_name(target.name + ".partial")
    for case in cases:
        write_case(case, partial / case.name)
    partial.rename(target)


if __name__ == "__main__":
    main()
