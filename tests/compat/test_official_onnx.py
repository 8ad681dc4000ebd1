"""The official C++ library, unmodified, on our classes. Its sources come from the onnx package."""

import base64
import hashlib
import json
import re
import shutil

import onnx
import onnx.inliner
import onnx.version_converter
import pytest

from examples_of_docs import released_blocks
from harness import (
    BUILD,
    OWN_MODELS,
    PACKAGE_MODELS,
    RESNET,
    ROOT,
    SITE_PACKAGES,
    assert_no_protobuf,
    code_blocks,
    run,
)

PAGE = "docs/official-onnx.md"
STEPS = {
    "check": lambda model: onnx.checker.check_model(model, full_check=True),
    "infer": lambda model: onnx.shape_inference.infer_shapes(model, True, True, True),
    "inline": lambda model: onnx.inliner.inline_local_functions(model, convert_version=True),
    "13": lambda model: onnx.version_converter.convert_version(model, 13),
    "24": lambda model: onnx.version_converter.convert_version(model, 24),
}


@pytest.fixture(scope="module")
def programs(installed):
    build = BUILD / "official"
    build.mkdir(exist_ok=True)
    (build / "example.cc").write_text(*code_blocks(PAGE, "cpp"))
    assert code_blocks(PAGE, "cpp") == released_blocks("cpp", PAGE), "build the released one too"
    settings = [f"-DCMAKE_PREFIX_PATH={installed}", f"-DONNX_SOURCE_DIR={SITE_PACKAGES}"]
    source = ROOT / "tests/compat/official"
    settings.append("-DWITH_GRPC=OFF")
    run("cmake", "-S", source, "-B", build, "-GNinja", *settings, f"-DEXAMPLE={build}/example.cc")
    run("cmake", "--build", build)
    return build


def test_it_passes_its_own_tests_without_libprotobuf(programs, tmp_path):
    passed = re.search(r"PASSED  \] (\d+) tests", run(programs / "onnx_gtests", cwd=tmp_path))
    assert int(passed[1]) > 100
    assert_no_protobuf(programs / "onnx_gtests")


def in_python(step, path):
    try:
        result = STEPS[step](onnx.load(path))
    except Exception:  # The library has several kinds.
        return "error"
    return "ok " + (hashlib.sha1(result.SerializeToString()).hexdigest() if result else "")


@pytest.mark.parametrize("step", STEPS)
def test_it_gives_the_results_of_python_onnx(programs, step):
    models = PACKAGE_MODELS + OWN_MODELS
    output = run(programs / "official_tool", input="".join(f"{step} {path}\n" for path in models))
    ours = dict(zip(models, output.splitlines(), strict=False))
    assert ours == {path: in_python(step, path) for path in models}
    assert sum(answer.startswith("ok") for answer in ours.values()) > 300


def test_it_checks_and_infers_three_mapped_gib(programs, huge):
    output = run(programs / "official_tool", input=f"check {huge}\ninfer {huge}\n").splitlines()
    assert output[0] == "ok " and output[1].startswith("ok name:")
    assert int(output[2].split()[1]) < 100_000, "kB resident"


def test_the_example_of_the_docs(programs, tmp_path):
    (tmp_path / "model.onnx").write_bytes(RESNET.read_bytes())
    run(programs / "example", cwd=tmp_path)
    assert onnx.load(tmp_path / "inferred.onnx") == onnx.shape_inference.infer_shapes(
        onnx.load(RESNET)
    )


def assert_it_checks_models_beside_libprotobuf(program, folder):
    def reply_to(model_bytes):
        (folder / "request").write_bytes(model_bytes)
        with (folder / "request").open("rb") as request:
            return json.loads(run(program, stdin=request))

    model = onnx.load(RESNET)
    reply = reply_to(model.SerializeToString())
    assert reply.keys() == {"inferred", "time"} and reply["time"] == "1970-01-01T00:01:00Z"
    inferred = onnx.shape_inference.infer_shapes(model)
    assert base64.b64decode(reply["inferred"]) == inferred.SerializeToString()
    model.graph.node[0].op_type = "Misspelt"
    assert "No Op registered for Misspelt" in reply_to(model.SerializeToString())["error"]
    assert reply_to(b"\xff")["error"] == "not a model"
    assert "libprotobuf" in run("ldd", program)


def test_it_shares_a_target_with_libprotobuf(programs, tmp_path):
    assert_it_checks_models_beside_libprotobuf(programs / "beside/beside_protobuf", tmp_path)
    # The linker would silently choose one of two symbols with the same name.
    ours = programs / "beside/CMakeFiles/beside_protobuf.dir/verdict.cc.o"
    symbols = run("nm", "-C", ours, programs / "libonnx.a", *BUILD.glob("*/libonnxlight_*.a"))
    assert "onnx_light::checker" in symbols and "google::" not in symbols


@pytest.mark.matrix
@pytest.mark.skipif(not shutil.which("grpc_cpp_plugin"), reason="the row grpc installs gRPC")
def test_it_shares_a_target_with_grpc(programs, tmp_path):
    run("cmake", programs, "-DWITH_GRPC=ON")
    run("cmake", "--build", programs, "--target", "beside_grpc")
    assert_it_checks_models_beside_libprotobuf(programs / "beside/beside_grpc", tmp_path)
