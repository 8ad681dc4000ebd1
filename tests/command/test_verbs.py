import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import COMMAND, OWN_MODELS, PACKAGE_MODELS, RESNET, ROOT, onnxlight, run
from make_cases import basic, floats, graph_of, model_of, nested_ifs

HOSTILE = '\x1b[2J<script>"&amp;\\N]]>\u202e'


@pytest.fixture
def save(tmp_path):
    def write(model, name="m.onnx"):
        (tmp_path / name).write_bytes(model.SerializeToString())
        return tmp_path / name

    return write


def test_help_version_and_wrong_usage():
    assert onnxlight("--version").startswith("onnxlight 0.")
    assert "--external-data" in onnxlight("convert", "--help")
    for arguments in (
        [],
        ["frobnicate"],
        ["info"],
        ["convert", "a", "b", "--inline", "--external-data", "d"],
        ["convert", "a", "b", "--align-inline", "3"],
        ["convert", "a", "b", "--threshold", "-1"],
        ["convert", "a", "b", "--threads", "many"],
        ["draw", "a", "-o", "b.txt"],
    ):
        onnxlight(*arguments, status=2)
    assert "missing.onnx: cannot open" in onnxlight("info", "missing.onnx", status=1)


def test_info(tmp_path):
    model = onnx.load(RESNET)
    onnxlight("convert", RESNET, tmp_path / "m.onnx", "--external-data", "d")
    size = (tmp_path / "d").stat().st_size
    (tmp_path / "d").unlink()
    for path in (RESNET, tmp_path / "m.onnx"):
        info = json.loads(onnxlight("info", path, "--json"))
        assert info["opsets"] == [{"domain": "ai.onnx", "version": 11}]
        assert [value["name"] for value in info["inputs"]] == [model.graph.input[0].name]
        assert info["operators"]["Conv"] == sum(n.op_type == "Conv" for n in model.graph.node)
        assert info["weights"]["bytes"] == sum(len(t.raw_data) for t in model.graph.initializer)
    assert info["weights"]["files"][0]["bytes"] == size
    assert "missing" in onnxlight("info", tmp_path / "m.onnx")


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_text_is_that_of_protoc(model, tmp_path):
    with model.open("rb") as file:
        decoded = run(
            "protoc", f"-I{ROOT}/schemas", "--decode=onnx.ModelProto", "onnx.proto", stdin=file
        )
    assert onnxlight("dump", model, "--full") == decoded
    onnxlight("convert", model, tmp_path / "m.textproto")
    assert (tmp_path / "m.textproto").read_text() == decoded
    (tmp_path / "M.TEXTPROTO").write_text("\ufeff" + decoded, newline="\r\n")
    onnxlight("convert", tmp_path / "M.TEXTPROTO", tmp_path / "m.onnx")
    assert (tmp_path / "m.onnx").read_bytes() == model.read_bytes()


def test_text_that_would_lose_something_is_refused(tmp_path):
    (tmp_path / "m.onnx").write_bytes(basic().SerializeToString() + b"\xf8\x7f\x01")
    assert "unknown fields" in onnxlight("convert", "m.onnx", "m.textproto", cwd=tmp_path, status=1)
    (tmp_path / "m.textproto").write_text(onnxlight("dump", RESNET))
    assert "bytes in all" in (tmp_path / "m.textproto").read_text()
    assert "m.textproto:" in onnxlight("convert", "m.textproto", "m.onnx", cwd=tmp_path, status=1)


def test_convert_through_pipes_and_deep_models(save, tmp_path):
    command = [COMMAND, "convert", "/dev/stdin", "/dev/stdout"]
    data = RESNET.read_bytes()
    assert subprocess.run(command, input=data, capture_output=True, check=True).stdout == data
    with (tmp_path / "redirected").open("wb") as file:
        subprocess.run(command, input=data, stdout=file, check=True)
    assert (tmp_path / "redirected").read_bytes() == data
    onnxlight("convert", save(nested_ifs(20)), tmp_path / "deep.onnx", "--max-depth", "100")


def test_check_accepts_every_real_model():
    models = PACKAGE_MODELS + OWN_MODELS
    assert onnxlight("check", *models).startswith("".join(f"{path}: ok\n" for path in models))


FAULTS = {
    "is not defined": lambda m: m.graph.node[0].input.append("ghost"),
    "topological order": lambda m: m.graph.node[0].input.append("b_out"),
    'output "w" is defined twice': lambda m: m.graph.node[0].output.append("w"),
    'output "w_out" is not defined': lambda m: m.graph.node.pop(0),
    'initializer "w" is defined twice': lambda m: m.graph.initializer.append(floats("w", 1)),
    "no opset is imported": lambda m: setattr(m.graph.node[0], "domain", "x"),
    "imports no opset": lambda m: m.ClearField("opset_import"),
    "but holds FLOAT": lambda m: setattr(m.graph.node[0].attribute[0], "f", 1),
    "its shape needs 512": lambda m: m.graph.initializer[0].dims.append(2),
    "negative": lambda m: m.graph.initializer[0].dims.append(-1),
    "has no type": lambda m: m.graph.input.add(name="x"),
    "index outside": lambda m: m.graph.sparse_initializer.append(
        helper.make_sparse_tensor(floats("s", 1), numpy_helper.from_array(np.array([6])), [6])
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_reports(fault, save):
    model = basic()
    FAULTS[fault](model)
    assert fault in onnxlight("check", save(model), status=1)


def test_diff_sees_through_storage_and_measures_changes(save):
    values = np.arange(6, dtype=np.float32)
    raw = model_of(graph_of(numpy_helper.from_array(values, "w")))
    typed = model_of(graph_of(helper.make_tensor("w", TensorProto.FLOAT, [6], values)))
    assert onnxlight("diff", save(raw, "a"), save(typed, "b")) == "no differences\n"
    typed.graph.initializer[0].float_data[4] += 0.25
    typed.graph.node[0].attribute[0].i = 7
    typed.graph.initializer.insert(0, floats("new", 1))
    assert onnxlight("diff", save(raw, "a"), save(typed, "b"), status=1).splitlines() == [
        'graph.node[0].attribute["to"].i: 1 -> 7',
        'graph.initializer["w"]: 1 of 6 values differ; the largest difference is 0.25, at index 4',
        'graph.initializer["new"]: only in B',
        "3 differences",
    ]


def test_diff_tells_large_integers_apart(save):
    a, b = (model_of(graph_of(numpy_helper.from_array(np.array([2**60 + i]), "w"))) for i in (0, 1))
    assert "1 of 1 values differ" in onnxlight("diff", save(a, "a"), save(b, "b"), status=1)


def texts_in(svg):
    return [text.text for text in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("model", OWN_MODELS, ids=lambda path: path.parent.name)
def test_draw_shows_each_operator_and_folds_constants(model, tmp_path):
    onnxlight("draw", model, "-o", tmp_path / "m.svg")
    texts = [text.split(":")[-1] for text in texts_in(tmp_path / "m.svg")]
    assert "Constant" not in texts
    assert {node.op_type for node in onnx.load(model).graph.node} - set(texts) <= {"Constant"}


def test_draw_picks_a_part_and_puts_shapes_on_edges(save, tmp_path):
    model = onnx.shape_inference.infer_shapes(onnx.load(RESNET))
    path, svg = save(model), tmp_path / "m.svg"
    onnxlight("draw", path, "-o", svg, "--around", model.graph.node[1].name, "--radius", "1")
    operators = {node.op_type for node in model.graph.node}
    assert [t for t in texts_in(svg) if t in operators] == [n.op_type for n in model.graph.node[:3]]
    assert any(text.strip().startswith("float[") for text in texts_in(svg))
    assert "no node" in onnxlight("draw", path, "-o", svg, "--match", "nowhere", status=1)
    assert "--around" in onnxlight("draw", path, "-o", svg, "--max-nodes", "3", status=1)


def test_draw_names_values_and_infers_their_shapes(save, tmp_path):
    header = '<ir_version: 10, opset_import: ["" : 21]> main (float[n, 3] x) => (y)'
    model = onnx.parser.parse_model(header + "{ twice = Concat<axis = 0>(x, x) y = Relu(twice) }")
    onnxlight("draw", save(model), "-o", tmp_path / "m.svg")
    texts = [text.replace(" ", "") for text in texts_in(tmp_path / "m.svg")]
    assert texts[texts.index("twice") + 1] in ("float[2*n,3]", "float[n*2,3]")
    model.graph.node[0].input[1] = "ghost"
    onnxlight("draw", save(model), "-o", tmp_path / "m.svg")
    assert {"ghost", "twice"} <= {text.strip() for text in texts_in(tmp_path / "m.svg")}


def test_text_from_a_model_stays_text(save, tmp_path):
    model = basic()
    model.producer_name = model.graph.name = model.graph.output[0].name = HOSTILE
    model.graph.node[0].name = model.graph.node[0].op_type = HOSTILE
    path = save(model)
    outputs = [onnxlight(*verb, path) for verb in (["info"], ["dump"], ["info", "--json"])]
    outputs += [onnxlight("check", path, status=1), onnxlight("diff", path, RESNET, status=1)]
    assert not {"\x1b", "\u202e"} & set("".join(outputs))
    assert json.loads(outputs[2])["graph"] == HOSTILE
    onnxlight("draw", path, "-o", tmp_path / "m.svg")
    assert '\\x1b[2J<script>"&amp;\\N]]>\\xe2\\x80\\xae' in texts_in(tmp_path / "m.svg")


def test_long_work_shows_a_bar_only_on_a_terminal(huge):
    arguments = ["convert", huge, "/dev/stdout", "--inline"]

    def errors_with(target):
        # A reader that waits makes the work long, however fast the machine is.
        reader = "sleep 0.5; head -c 50000000 >/dev/null"
        with subprocess.Popen(["sh", "-c", reader], stdin=subprocess.PIPE) as slow:
            return subprocess.run(
                [COMMAND, *arguments], stdout=slow.stdin, stderr=target, check=False
            ).stderr

    assert errors_with(subprocess.PIPE) == b""
    screen, terminal = pty.openpty()
    errors_with(terminal)
    os.close(terminal)
    assert b"writing [" in os.read(screen, 4096)
    os.close(screen)


def test_wrong_usage_points_to_what_was_meant(save, tmp_path):
    assert "convert IN OUT --optimize" in onnxlight("optimize", "a", "b", status=2)
    assert onnxlight("help", "run") == onnxlight("run", "--help")
    assert onnxlight("help") == onnxlight("--help")
    assert "cannot write .tflite" in onnxlight("convert", RESNET, tmp_path / "m.tflite", status=2)
    assert "externalize" in onnxlight("convert", RESNET, tmp_path / "m.safetensors", status=2)
    assert not list(tmp_path.iterdir())
    assert "raise it with --max-depth" in onnxlight("info", RESNET, "--max-depth", "2", status=1)
    onnxlight("info", save(nested_ifs(30)))


def test_a_dash_is_a_standard_stream(tmp_path):
    data = RESNET.read_bytes()
    command = [COMMAND, "convert", "-", "-"]
    done = subprocess.run(command, input=data, capture_output=True, check=True, cwd=tmp_path)
    assert done.stdout == data
    assert not list(tmp_path.iterdir())


def test_draw_matches_nodes_inside_subgraphs(save, tmp_path):
    onnxlight("draw", save(nested_ifs(3)), "-o", tmp_path / "m.svg", "--match", "innermost")
    texts = texts_in(tmp_path / "m.svg")
    assert (texts.count("If"), texts.count("Cast")) == (3, 1)
    assert "If else_branch" not in texts
    onnxlight("draw", save(nested_ifs(3)), "-o", tmp_path / "m.svg", "--match", "if1")
    assert texts_in(tmp_path / "m.svg").count("Cast") == 3
