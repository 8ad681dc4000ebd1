"""Put the models of the inference benchmark in a folder, as test cases of ONNX.

Each has one set of inputs, and the outputs that onnxruntime gives for them.
"""

import json
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnxruntime import quantization

from inference.model_list import WORKLOADS, Inputs, Workload

HERE = Path(__file__).resolve().parent
# In a quantized model a last bit can flip a rounding, which the later layers then magnify.
QUANTIZED_TOLERANCE = 0.1


def exporter(environment: Path) -> Path:
    """Return a Python that has PyTorch and OpenVINO, which are installed on first use."""
    requirements = HERE / "requirements.txt"
    installed = environment / "requirements.txt"
    python = environment / "bin/python"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        print(f"Installing PyTorch in {environment}", file=sys.stderr)
        venv.create(environment, with_pip=True)
        install = ["-m", "pip", "install", "--quiet", "--no-compile", "-r", str(requirements)]
        subprocess.run([python, *install], check=True)
        installed.write_text(requirements.read_text())
    return python


def export(sources: list[str], workloads: Path) -> list[Path]:
    """Return the exported files. One process makes all that are missing, since it starts slowly."""
    folder = workloads / "exported"
    folder.mkdir(exist_ok=True)
    missing = [name for name in dict.fromkeys(sources) if not (folder / f"{name}.onnx").exists()]
    if missing:
        command = [exporter(workloads / "exporter"), HERE / "export_models.py", folder]
        subprocess.run([*command, *missing], check=True, stdout=sys.stderr)
    return [folder.resolve() / f"{name}.onnx" for name in sources]


def literal_session(model: Path) -> onnxruntime.InferenceSession:
    """Return one without fusions, and so as near to the model's own arithmetic as it gets."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options)


def inputs_of(workload: Workload, model: Path) -> Inputs:
    """Return the inputs, in the model's order."""
    ports = literal_session(model).get_inputs()
    if workload.inputs is not None:
        feed = workload.inputs()
        return {port.name: feed[port.name] for port in ports}
    random = np.random.default_rng(0)
    return {port.name: random.standard_normal(port.shape, np.float32) for port in ports}


class Calibration(quantization.CalibrationDataReader):
    """Gives the quantizer one set of inputs."""

    def __init__(self, feed: Inputs) -> None:
        """Keep it."""
        self.feeds = iter([feed])

    def get_next(self) -> Inputs | None:
        """Return it the first time."""
        return next(self.feeds, None)


def write_form(workload: Workload, source: Path, feed: Inputs, model: Path) -> None:
    """Let onnxruntime's tools make the workload's form of an exported model."""
    if workload.form == "float":
        model.symlink_to(source)
    elif workload.form == "extended":
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(model)
        onnxruntime.InferenceSession(source, options)
    elif workload.form == "dynamic":
        exported = onnx.load(source)
        del exported.graph.value_info[:]  # The quantizer transposes weights, but not their shapes.
        quantization.quantize_dynamic(exported, model)
    else:
        # Unsigned activations and signed weights are the form that onnxruntime runs best on x86.
        quantization.quantize_static(
            source,
            model,
            Calibration(feed),
            quantization.QuantFormat[workload.form],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )


def write_case(workload: Workload, workloads: Path, folder: Path) -> None:
    """Write the model, its data, and last its tolerance."""
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    model = folder / "model.onnx"
    model.unlink(missing_ok=True)
    if isinstance(workload.source, str):
        [source] = export([workload.source], workloads)
        feed = inputs_of(workload, source)
        write_form(workload, source, feed, model)
    else:
        model.symlink_to(hf_hub_download(*workload.source))
        feed = inputs_of(workload, model)

    outputs = literal_session(model).run(None, feed)
    for kind, arrays in (("input", feed.values()), ("output", outputs)):
        for index, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{index}.pb")
    tolerance = QUANTIZED_TOLERANCE if workload.quantized else workload.tolerance
    atol = tolerance * float(np.abs(outputs[0]).max())
    (folder / "data.json").write_text(json.dumps({"rtol": 0, "atol": atol}))


def make(names: list[str], workloads: Path) -> dict[str, Path]:
    """Return the folders of workloads, which are made on first use."""
    folders = {name: workloads / "models" / name for name in names}
    missing = [name for name in names if not (folders[name] / "data.json").exists()]
    sources = [WORKLOADS[name].source for name in missing]
    export([source for source in sources if isinstance(source, str)], workloads)
    for name in missing:
        write_case(WORKLOADS[name], workloads, folders[name])
    return folders
