"""Whole models, both ways between onnxlight and the real onnxruntime."""

import onnx
import pytest

from harness import OWN_MODELS, ROOT, onnxlight
from ort_support import (
    LEVELS,
    assert_gives_stored_outputs,
    convert,
    fbs,
    items,
    open_ort,
    session,
)

CASES = [path.parent for path in OWN_MODELS]


def by_name(path):
    return path.name


@pytest.mark.parametrize("case", CASES, ids=by_name)
def test_what_we_write_runs(case, tmp_path):
    written = convert(case / "model.onnx", tmp_path / "m.ort")
    assert_gives_stored_outputs(written, case)
    back = convert(written, tmp_path / "back.onnx")
    onnx.checker.check_model(back, full_check=True)
    assert_gives_stored_outputs(back, case)


@pytest.mark.parametrize("case", CASES, ids=by_name)
def test_what_onnxruntime_writes_is_read(case, tmp_path):
    # Its optimizer crashes on that model.
    level = LEVELS.ORT_DISABLE_ALL if case.name == "vit_fp16" else LEVELS.ORT_ENABLE_ALL
    session(case / "model.onnx", level, save_as=tmp_path / "theirs.ort")
    for theirs in [tmp_path / "theirs.ort", *case.glob("*.ort")]:
        onnxlight("check", theirs)
        assert_gives_stored_outputs(convert(theirs, tmp_path / "m.onnx"), case)
        assert_gives_stored_outputs(convert(theirs, tmp_path / "m.ort"), case)


def spell_type(info):
    kinds = fbs.TypeInfoValue.TypeInfoValue
    value = {
        kinds.tensor_type: fbs.TensorTypeAndShape.TensorTypeAndShape,
        kinds.sequence_type: fbs.SequenceType.SequenceType,
        kinds.map_type: fbs.MapType.MapType,
    }[info.ValueType()]()
    value.Init(info.Value().Bytes, info.Value().Pos)
    if info.ValueType() == kinds.map_type:
        return value.KeyType(), spell_type(value.ValueType())
    is_tensor = info.ValueType() == kinds.tensor_type
    return value.ElemType() if is_tensor else [spell_type(value.ElemType())]


def spell_attribute(attribute):
    if attribute.G():
        return spell_graph(attribute.G())
    lengths = [attribute.FloatsLength(), attribute.IntsLength()]
    return attribute.Type(), attribute.F(), attribute.I(), attribute.S(), lengths


def spell_graph(graph):
    """Return, by the outputs of each node, what a minimal build of onnxruntime takes on trust."""
    types = {v.Name(): v.Type() and spell_type(v.Type()) for v in items(graph, "NodeArgs")}
    nodes = {node.Index(): node for node in items(graph, "Nodes")}

    def spell_edge(source, target, edge):
        inputs = items(nodes[target], "Inputs") + items(nodes[target], "ImplicitInputs")
        name = nodes[source].Outputs(edge.SrcArgIndex())
        assert name == inputs[edge.DstArgIndex()]
        return name, items(nodes[target], "Outputs")

    spelled = {}
    for edges in items(graph, "NodeEdges"):
        index = edges.NodeIndex()
        node = nodes[index]
        spelled[tuple(items(node, "Outputs"))] = (
            (node.Domain(), node.OpType(), node.SinceVersion()),
            [(name, types[name]) for name in items(node, "Inputs") + items(node, "Outputs")],
            items(node, "InputArgCounts"),
            sorted(items(node, "ImplicitInputs")),
            {a.Name(): spell_attribute(a) for a in items(node, "Attributes")},
            sorted(spell_edge(e.NodeIndex(), index, e) for e in items(edges, "InputEdges")),
            sorted(spell_edge(index, e.NodeIndex(), e) for e in items(edges, "OutputEdges")),
        )
    return spelled


def spell_resolver(file):
    return {
        entry.OpId(): {
            named.KernelTypeStr(): [(arg.ArgType(), arg.Index()) for arg in items(named, "Args")]
            for named in items(entry, "KernelTypeStrArgs")
        }
        for entry in items(file.KernelTypeStrResolver(), "OpKernelTypeStrArgs")
    }


# The others need expansions, casts or inlining, whose names are each writer's own.
@pytest.mark.parametrize(
    "name",
    ["bert_int8_dynamic", "gru_audio", "scripted_loop_if", "sk_tabular_zipmap", "sk_text_tfidf"],
)
def test_we_derive_what_onnxruntime_derives(name, tmp_path):
    model = onnx.load(ROOT / "tests/models" / name / "model.onnx")
    model.graph.ClearField("value_info")
    onnx.save(model, tmp_path / "m.onnx")
    session(tmp_path / "m.onnx", LEVELS.ORT_DISABLE_ALL, save_as=tmp_path / "theirs.ort")
    theirs = open_ort(tmp_path / "theirs.ort")
    ours = open_ort(convert(tmp_path / "m.onnx", tmp_path / "ours.ort"))
    assert spell_graph(ours.Model().Graph()) == spell_graph(theirs.Model().Graph())
    assert spell_resolver(ours) == spell_resolver(theirs)
    assert ours.OrtVersion() == theirs.OrtVersion()
