"""Real files give libprotobuf's bytes, however they are read and written."""

import onnx

from harness import BUILD, OWN_MODELS, PACKAGE_DATA, PACKAGE_MODELS, run


def round_trip(files):
    listing = "".join(f"{kind} {path}\n" for kind, path in files)
    assert run(BUILD / "bin/round_trip", input=listing) == f"{len(files)} files\n"


def kind_of_value(path):
    role, index = path.stem.split("_")[-2:]
    model = path.parent.parent / "model.onnx"
    if not model.exists():
        return "tensor"
    values = getattr(onnx.load(model).graph, role)
    return values[int(index)].type.WhichOneof("value").removesuffix("_type")


def test_every_file_of_the_onnx_package():
    values = [(kind_of_value(path), path) for path in sorted(PACKAGE_DATA.rglob("*.pb"))]
    assert (len(PACKAGE_MODELS), len(values)) == (1914, 6356)
    assert sum(kind != "tensor" for kind, _ in values) == 57
    round_trip([("model", path) for path in PACKAGE_MODELS] + values)


def test_exported_models():
    round_trip([("model", path) for path in OWN_MODELS])


def test_minilm(minilm):
    round_trip([("model", minilm)])
