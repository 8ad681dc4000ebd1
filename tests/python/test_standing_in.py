"""stand_in and `python -m onnxlight`, each in an interpreter of its own."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, RESNET, ROOT, SITE_PACKAGES, run
from python_models import affine, python

NEWEST_ONNX = os.environ.get("ONNXLIGHT_NEWEST_ONNX")
HERE = Path(__file__).parent


def script(folder, text):
    (folder / "script.py").write_text(text)
    return folder / "script.py"


def packages(folder, *patterns):
    """Return the arguments of a Python that has only these of the installed packages."""
    (folder / "site").mkdir()
    for pattern in ("numpy*", "ml_dtypes*", *patterns):
        for path in SITE_PACKAGES.glob(pattern):
            (folder / "site" / path.name).symlink_to(path)
    return {"paths": [folder / "site"], "cwd": folder}


def test_importing_the_package_changes_and_loads_nothing_else():
    code = """
import sys
before = set(sys.modules), list(sys.meta_path)
import onnxlight
new = {name.split(".")[0] for name in set(sys.modules) - before[0]}
assert not new & {"numpy", "onnx", "onnxruntime", "google", "typing"} and sys.meta_path == before[1]
import onnx
assert onnx.ModelProto is not onnxlight.ModelProto
onnxlight.stand_in()
"""
    assert "onnx is imported already" in python("-c", code, status=1)


def test_without_onnxruntime(tmp_path):
    (tmp_path / "model.onnx").write_bytes(affine())
    text = """
import importlib.metadata, importlib.util, sys
import onnxruntime as ort
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
assert (__name__, sys.argv[1:]) == ("__main__", ["--only", "-m"])
assert importlib.metadata.version("onnxruntime") == ort.__version__ and ort.get_device() == "CPU"
assert importlib.util.find_spec("onnxruntime") and not importlib.util.find_spec("onnx")
ort.disable_telemetry_events()
try:
    ort.InferenceSession("model.onnx").run(None, {"x": [1.0]})
except InvalidArgument as error:
    print(error)
import onnxruntime.quantization
"""
    words = ["-S", "-m", "onnxlight", script(tmp_path, text), "--only", "-m"]
    output = python(*words, status=1, **packages(tmp_path))
    assert 'input "x": expected float[n,512]' in output
    assert "onnxruntime.quantization comes from the real onnxruntime package" in output


def test_onnx_without_protobuf(tmp_path):
    text = """
import onnx, onnxlight
graph = onnx.parser.parse_graph("g (float[2] x) => (float[2] y) { y = Neg(x) }")
model = onnx.helper.make_model(graph, doc_string="private")
onnx.helper.strip_doc_string(model)
for name in ("m.onnx", "m.json", "m.textproto"):
    onnx.save(model, name)
    assert onnx.load(name) == model and type(model) is onnxlight.ModelProto
assert not model.doc_string
"""
    options = packages(tmp_path, "onnx", "onnx-*", "typing_extensions.py")
    python("-S", "-m", "onnxlight", script(tmp_path, text), **options)


def test_the_real_quantizer_runs_on_our_messages_and_engine(tmp_path):
    text = f"""
import sys, numpy, onnx, google.protobuf.descriptor_pb2
from onnxruntime import quantization
class Reader(quantization.CalibrationDataReader):
    feeds = [{{onnx.load("{RESNET}").graph.input[0].name: numpy.ones((1, 3, 32, 32), "f")}}]
    def get_next(self):
        return self.feeds.pop() if self.feeds else None
quantization.quantize_static("{RESNET}", sys.argv[1], Reader())
print(sorted(node.op_type for node in onnx.load(sys.argv[1]).graph.node))
"""
    path = script(tmp_path, text)
    ours = python("-W", "ignore", "-m", "onnxlight", path, tmp_path / "ours.onnx")
    theirs = python("-W", "ignore", path, tmp_path / "theirs.onnx")
    nodes = [re.search(r"\['.*'\]", output)[0] for output in (ours, theirs)]
    assert nodes[0] == nodes[1] and "QuantizeLinear" in nodes[0]


ONNX_TESTS = ["helper_test", "numpy_helper_test", "compose_test", "test_external_data"]


def test_onnxs_own_tests(tmp_path):
    files = [SITE_PACKAGES / f"onnx/test/{name}.py" for name in ONNX_TESTS]
    (tmp_path / "pytest.ini").touch()
    options = ["-q", "-c", "pytest.ini", "-p", "no:cacheprovider", "--import-mode=importlib"]
    (tmp_path / "on_ours.py").write_text(
        "import onnx, onnxlight\nassert onnx.NodeProto is onnxlight.NodeProto"
    )
    output = python(
        "-m", "onnxlight", "-m", "pytest", *options, "-p", "on_ours", *files, cwd=tmp_path
    )
    assert int(re.search(r"(\d+) passed", output)[1]) >= 378


@pytest.mark.parametrize("paths", [[], [NEWEST_ONNX]], ids=["pinned", "newest"])
def test_onnx_gives_the_same_bytes_for_a_model_with_large_tensors(paths, tmp_path):
    outputs = [
        python(
            *prefix, HERE / "build_with_helper.py", 8, tmp_path / f"{len(prefix)}.onnx", paths=paths
        )
        for prefix in ([], ["-m", "onnxlight"])
    ]
    assert outputs[0] == outputs[1] and "ValidationError" in outputs[0]
    assert (tmp_path / "0.onnx").read_bytes() == (tmp_path / "2.onnx").read_bytes()


@pytest.mark.matrix
def test_onnx_builds_checks_infers_and_saves_3_gib(tmp_path):
    output = python("-m", "onnxlight", HERE / "build_with_helper.py", 3072, tmp_path / "m.onnx")
    assert "ValidationError" in output and (tmp_path / "m.onnx.data").stat().st_size >= 3 * 2**30
    assert "3.0 GiB" in run(BUILD / "bin/onnxlight", "info", tmp_path / "m.onnx")
    shutil.rmtree(tmp_path)


def test_onnx_ir_writes_the_same_bytes(tmp_path):
    text = "import sys, onnx_ir\nonnx_ir.save(onnx_ir.load(sys.argv[1]), sys.argv[2])"
    source = ROOT / "tests/models/bert_dynamo/model.onnx"
    python(script(tmp_path, text), source, tmp_path / "theirs.onnx")
    python(
        "-m",
        "onnxlight",
        "--only",
        "messages",
        tmp_path / "script.py",
        source,
        tmp_path / "ours.onnx",
    )
    assert (tmp_path / "ours.onnx").read_bytes() == (tmp_path / "theirs.onnx").read_bytes()
