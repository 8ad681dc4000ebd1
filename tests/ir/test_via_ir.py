"""`convert --via-ir` writes what `convert` writes."""

from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

from harness import COMMAND, OWN_MODELS, PACKAGE_MODELS, RESNET, onnxlight
from sampling import peak_anonymous_mib


def test_same_bytes_for_every_model(tmp_path):
    def differs(job):
        index, path = job
        out = tmp_path / f"{index}.onnx"
        onnxlight("convert", path, out, "--via-ir")
        via_ir = out.read_bytes()
        # `convert` gives back a file in canonical form, which most are, as it is.
        if via_ir == path.read_bytes():
            return False
        onnxlight("convert", path, out)
        return via_ir != out.read_bytes()

    models = PACKAGE_MODELS + OWN_MODELS
    assert len(models) > 1900
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(differs, enumerate(models)))
    assert [path for path, verdict in zip(models, verdicts, strict=True) if verdict] == []


@pytest.mark.parametrize("options", [[], ["--inline"], ["--external-data", "other"]])
def test_same_files_with_external_data(tmp_path, options):
    source = tmp_path / "m.onnx"
    onnx.save(onnx.load(RESNET), source, save_as_external_data=True, all_tensors_to_one_file=False)
    written = []
    for name, extra in (("plain", []), ("ir", ["--via-ir"])):
        (tmp_path / name).mkdir()
        onnxlight("convert", source, tmp_path / name / "m.onnx", *options, *extra)
        written.append({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()})
    assert written[0] == written[1]
    assert (len(written[0]) == 1) == (options == ["--inline"])


def test_an_invalid_graph_is_named_and_not_written(tmp_path):
    model = onnx.load(RESNET)
    model.graph.node[3].input[0] = "lost\x1b"
    onnx.save(model, tmp_path / "m.onnx")
    message = onnxlight("convert", tmp_path / "m.onnx", tmp_path / "out.onnx", "--via-ir", status=1)
    assert "m.onnx: node " in message
    assert 'reads "lost\\x1b", which nothing defines' in message
    assert not (tmp_path / "out.onnx").exists()


def test_weights_stay_out_of_anonymous_memory(huge):
    command = [str(COMMAND), "convert", str(huge), "/dev/null", "--via-ir", "--inline"]
    assert peak_anonymous_mib(command) < 64
