"""The verdicts of `check` on ONNX's models, whole and damaged, against ONNX and onnxruntime."""

import functools
import re
from collections import Counter
from random import Random

import onnx
import pytest

import damage
import newest_onnx
import verdicts
from harness import OWN_MODELS, PACKAGE_MODELS

# What docs/checking.md lists as deliberate. Each is searched in the message of whoever refuses,
# with and without the name of the file before it, which starts with the kind of damage.
ONLY_WE_REFUSE = [
    r"\((Adagrad|Adam|Momentum|Gradient|FlexAttention|Attention)\)[:,] ",
    r"\((Pad|Slice|Split)\): .* entries",
    r"\((ArrayFeatureExtractor|LinearClassifier|TreeEnsemble\w*)\): .* is declared as",
    r"\((ConcatFromSequence|SequenceAt|Loop)\): .* is declared as",
    r"\(Concat\): the inputs have different ranks; it reads float\[\?",
    r"\((Deform)?Conv\): the weights have rank",
    r"\(MaxUnpool\): strides holds",
    r"\(Einsum\): the (term \"\"|equation has 1 terms)",
    r"\(RMSNormalization\): axis",
    r"has only \d+ outputs|the call leaves out|^function .*: output .* is not defined",
    r"^other_text.* is declared as",
]
ONLY_ONNX_REFUSES = [
    r"\(op_type:MeanVarianceNormalization\).*One and only one",
    r"^named_size.*\(op_type:(Attention|Resize)\)",
    r"^(added_attribute|cleared_field).*_expanded.*\(op_type:(Transpose|LogSoftmax)",
    r"'body' subgraph outputs should all be|Element type of input 0 unknown",
]
# onnxruntime does not look at a Constant node, and turns it into an initializer.
ONNXRUNTIME_RUNS = [r"\(Constant\): "]


def onnx_models():
    return [case / "model.onnx" for case in newest_onnx.node_cases()] + PACKAGE_MODELS


def is_listed(path, message, patterns):
    texts = (message, f"{path.name} {message}") if message else ()
    return any(re.search(pattern, text) for pattern in patterns for text in texts)


def compare_with_onnx(paths):
    """Return ONNX's refusals, and the paths on which we disagree. None may be undocumented."""
    theirs = verdicts.of_library("onnx", paths)
    ours = verdicts.of_check(paths, "--strict")
    differing = [path for path in paths if bool(theirs[path]) != bool(ours[path])]
    undocumented = [
        (path.name, theirs[path], ours[path])
        for path in differing
        if not is_listed(path, ours[path], ONLY_WE_REFUSE)
        and not is_listed(path, theirs[path], ONLY_ONNX_REFUSES)
    ]
    assert undocumented == []
    return theirs, differing


def write_damaged(folder, sources, count, seed):
    """Each kind of damage gets the same share."""
    random = Random(seed)
    load = functools.cache(onnx.load)
    paths = []
    for index in range(count):
        kind = sorted(damage.KINDS)[index % len(damage.KINDS)]
        model = None
        while model is None:
            source = random.choice(sources)
            model = damage.damaged(load(source), kind, random)
        paths.append(folder / f"{kind}-{index}-{source.parent.name}.onnx")
        paths[-1].write_bytes(model.SerializeToString())
    return paths


def small_models():
    return [path for path in onnx_models() if path.stat().st_size < 3000]


def test_whole_models():
    refusals, differing = compare_with_onnx(onnx_models() + OWN_MODELS)
    assert len(refusals) > 4000
    assert [path.parent.name for path in differing] == ["test_mvn"]


@pytest.mark.parametrize("count", [5000, pytest.param(30000, marks=pytest.mark.matrix)])
def test_damaged_node_cases(count, tmp_path):
    refusals, differing = compare_with_onnx(write_damaged(tmp_path, small_models(), count, seed=1))
    print(f"{sum(map(bool, refusals.values()))} of {count} refused, {len(differing)} differ")
    assert len(differing) < count * 0.005
    # Both verdicts occur, and each kind but a harmless one is sometimes a fault.
    refused = Counter(path.name.split("-")[0] for path, message in refusals.items() if message)
    assert count * 0.6 < refused.total() < count * 0.9
    assert set(damage.KINDS) - set(refused) <= {"named_size"}


def test_damaged_exports(tmp_path):
    names = ["local_functions", "scripted_loop_if", "bert_dynamo", "llama_kv", "sk_tabular_zipmap"]
    sources = [path for path in OWN_MODELS if path.parent.name in names]
    paths = write_damaged(tmp_path, sources, 400, seed=2)
    refusals, differing = compare_with_onnx(paths)
    assert sum(map(bool, refusals.values())) > 200
    # More of a real export is beyond ONNX's inference than of a single node.
    assert len(differing) <= len(paths) * 0.02


def test_what_onnxruntime_runs_has_no_error(tmp_path):
    paths = write_damaged(tmp_path, small_models(), 1500, seed=3)
    errors = {path: text for path, text in verdicts.of_check(paths).items() if text}
    refusals = verdicts.of_library("onnxruntime", list(errors))
    assert len(errors) > 800
    running = [path for path in errors if not refusals[path]]
    assert [errors[p] for p in running if not is_listed(p, errors[p], ONNXRUNTIME_RUNS)] == []
