"""The budget for what onnxlight adds to a static program."""

from harness import BUILD, INCLUDES, RESNET, ROOT, RUNTIME, run

SOURCE = ROOT / "tools/benchmarks/footprint_program.cc"


def test_the_readmes_example_adds_at_most_350_kb(tmp_path):
    compiler = ["g++", "-std=c++20", "-O2", "-static", "-s", "-pthread", SOURCE]
    ours = ["-DWITH_ONNXLIGHT", *INCLUDES, f"-I{BUILD}/include"]
    ours += [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    run(*compiler, "-o", tmp_path / "without")
    run(*compiler, *ours, "-o", tmp_path / "with")
    assert run(tmp_path / "with", RESNET, tmp_path / "out.onnx") == "saved\n"
    assert (tmp_path / "with").stat().st_size - (tmp_path / "without").stat().st_size <= 350_000
