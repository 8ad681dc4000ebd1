"""RNN, GRU and LSTM, against onnxruntime."""

import numpy as np
import pytest

from nn_samples import check_and_run, real
from sessions import SessionError, assert_same, node_model, run_ort

check, run = check_and_run(opset=14)


GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
OUTPUTS = {"RNN": 2, "GRU": 2, "LSTM": 3}
every_cell = pytest.mark.parametrize("op", GATES)


def operands(op, directions=1, lengths=None, dtype=np.float32):
    """For 5 steps of a batch of 3, with 2 features and a state of 4."""
    width = 4 * GATES[op]
    shapes = [(5, 3, 2), (directions, width, 2), (directions, width, 4), (directions, 2 * width)]
    shapes += [(directions, 3, 4)] + [(directions, 3, 4), (directions, 12)] * (op == "LSTM")
    inputs = [(real(*shape, seed=i) / 2).astype(dtype) for i, shape in enumerate(shapes)]
    return [*inputs[:4], None if lengths is None else np.array(lengths, np.int32), *inputs[4:]]


def check_cell(op, inputs, **attrs):
    check(op, inputs, outputs=OUTPUTS[op], hidden_size=4, **attrs)


@every_cell
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", [None, [5, 1, 3], [2, 0, 4]])
def test_directions_and_lengths(op, direction, lengths):
    check_cell(op, operands(op, 1 + (direction == "bidirectional"), lengths), direction=direction)


@pytest.mark.parametrize(
    ("op", "attrs"),
    [
        *[(op, {"clip": 0.3}) for op in GATES],
        *[(op, {"opset": 7}) for op in GATES],
        ("GRU", {"linear_before_reset": 1}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"activations": ["hardsigmoid", "leakyrelu", "elu"]}),
    ],
)
def test_options(op, attrs):
    check_cell(op, operands(op), **attrs)
    check_cell(op, operands(op)[:3], **attrs)


@pytest.mark.parametrize(
    "name",
    [
        "Relu",
        "Tanh",
        "Sigmoid",
        "Affine",
        "LeakyRelu",
        "ThresholdedRelu",
        "ScaledTanh",
        "HardSigmoid",
        "Elu",
        "Softsign",
        "Softplus",
    ],
)
def test_activations(name):
    # Each function that has a parameter takes the next one of the list.
    attrs = {"activation_alpha": [0.3, 0.1, 0.7], "activation_beta": [0.6, 0.4, 0.2]}
    attrs |= {"activations": ["Sigmoid", name, "HardSigmoid", name], "direction": "bidirectional"}
    check_cell("GRU", operands("GRU", 2), **attrs)


@every_cell
def test_batch_first(op):
    attrs = {"outputs": OUTPUTS[op], "hidden_size": 4, "direction": "bidirectional"}
    inputs = operands(op, 2, [5, 2, 3])
    y, *states = run_ort(*node_model(op, inputs, opset=14, **attrs))
    swapped = [x.swapaxes(0, 1).copy() if i in (0, 5, 6) else x for i, x in enumerate(inputs)]
    expected = [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]
    assert_same(run(op, swapped, layout=1, **attrs), expected, rtol=1e-4, atol=1e-5)


@every_cell
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2e-3), (np.float64, 1e-5)])
def test_other_types_agree_with_float(op, dtype, tolerance):
    expected = run_ort(*node_model(op, operands(op), OUTPUTS[op], opset=14, hidden_size=4))
    got = run(op, operands(op, dtype=dtype), outputs=OUTPUTS[op])
    assert_same(got, [y.astype(dtype) for y in expected], rtol=tolerance, atol=tolerance)


@every_cell
@pytest.mark.parametrize("shape", [(0, 3, 2), (2**40, 0, 2)])
def test_empty_input(op, shape):
    y, last = run(op, [np.zeros(shape, np.float32), *operands(op)[1:3]], outputs=2)
    assert (y.shape, last.shape) == ((shape[0], 1, shape[1], 4), (1, shape[1], 4))


@pytest.mark.parametrize(
    ("inputs", "attrs", "message"),
    [
        (operands("GRU"), {}, "W "),
        (operands("LSTM"), {"hidden_size": 2**62}, "too large"),
        (operands("LSTM"), {"direction": "bidirectional"}, "W "),
        (operands("LSTM", lengths=[1, 6, 1]), {}, "sequence_lens has 6"),
        (operands("LSTM", lengths=[1, -1, 1]), {}, "sequence_lens has -1"),
        (operands("LSTM"), {"activations": ["Tanh"]}, "expected 3"),
        (operands("LSTM"), {"activations": ["Tanh", "Tanh", "Cube"]}, 'no activation "Cube"'),
        (operands("LSTM"), {"clip": -1.0}, "clip must be positive"),
    ],
)
def test_rejected(inputs, attrs, message):
    with pytest.raises(SessionError, match=message):
        run("LSTM", inputs, **attrs)
