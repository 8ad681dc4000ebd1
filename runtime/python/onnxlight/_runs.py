"""Running, comparing, timing and measuring a model. Each function takes a model or a path.

`inputs` maps names to arrays, lists or numbers, or is the path of a .npz file. Values are converted
to the types that the model declares, and an integer that does not fit is a BadInputError. `dims`
and `shapes` choose the sizes of the inputs that are made up. With `reference`, the model runs
without the CPU backend.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from onnxlight import _native
from onnxlight._errors import BadInputError
from onnxlight._files import Path, os_errors
from onnxlight._schema import ModelProto
from onnxlight._tools import Model, _model

Inputs = Mapping[str, Any] | Path | None
Dims = Mapping[str, int] | None
Shapes = Mapping[str, Sequence[int]] | None


def _job(
    inputs: Inputs, dims: Dims, shapes: Shapes, threads: int = 1, reference: bool = False
) -> dict[str, Any]:
    if not isinstance(inputs, Mapping | str | os.PathLike | None):
        raise TypeError(
            f"the inputs must be a dict by name, or a path, not {type(inputs).__name__}"
        )
    return {
        "inputs": inputs if isinstance(inputs, str | os.PathLike) else dict(inputs or {}),
        "dims": {name: int(size) for name, size in (dims or {}).items()},
        "shapes": {name: [int(size) for size in shape] for name, shape in (shapes or {}).items()},
        "threads": threads,
        "reference": bool(reference),
    }


def run(
    model: Model,
    inputs: Inputs = None,
    outputs: Iterable[str] = (),
    *,
    threads: int = 1,
    reference: bool = False,
) -> dict[str, Any]:
    """Run the model once, and return its outputs by name, or the values that `outputs` names.

    Those may be any values of the main graph. For many runs, use an InferenceSession.
    """
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    loaded = _model(model)
    with os_errors():
        values = _native.run(loaded, _job(inputs, None, None, threads, reference), names)
    return {name: values[name] for name in names or [each.name for each in loaded.graph.output]}


def make_inputs(
    model: Model, inputs: Inputs = None, *, dims: Dims = None, shapes: Shapes = None
) -> dict[str, Any]:
    """Return `inputs`, and made-up values for the others. A run shows that they work."""
    with os_errors():
        return _native.make_inputs(_model(model), _job(inputs, dims, shapes))


class ComparedValue(NamedTuple):
    """One value of two runs. `message` is empty if they agree in it."""

    name: str
    node: str
    message: str
    elements: int
    differing: int
    largest: float  # The largest absolute difference.


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. It is true if the runs agree, and prints as the command's report."""

    outputs: list[ComparedValue]
    first: ComparedValue | None  # The first value that differs, in the order of the nodes.
    notes: list[str]
    inputs: dict[str, Any] = field(repr=False)
    _report: str = field(repr=False)

    @property
    def agrees(self) -> bool:
        return not any(output.message for output in self.outputs)

    def __bool__(self) -> bool:
        return self.agrees

    def __str__(self) -> str:
        return self._report.rstrip("\n")


def _names_saved_values(source: object) -> bool:
    if not isinstance(source, str | os.PathLike):
        return False
    return os.path.isdir(source) or os.path.splitext(source)[1].lower() in (".npz", ".npy")


def compare(
    a: Model,
    b: Model | Mapping[str, Any] | None = None,
    *,
    inputs: Inputs = None,
    dims: Dims = None,
    shapes: Shapes = None,
    rtol: float = 1e-3,
    atol: float | None = None,
    find_first: bool = True,
    threads: int = 1,
    reference: bool = False,
) -> Comparison:
    """Run `a` and `b` on the same inputs, and find the first node whose output differs.

    `b` is a second model; or saved values, as a mapping, a .npz file or a folder. Without it, `a`
    runs with and without the CPU backend. A real may be off by atol + rtol * |expected|. By default
    `atol` is `rtol` times the median size of the tensor's elements.
    """
    if not (rtol >= 0 and (atol is None or atol >= 0)):
        raise BadInputError("rtol and atol must be 0 or more")
    second: ModelProto | None = None
    saved: object = None
    if isinstance(b, Mapping):
        saved = dict(b)
    elif _names_saved_values(b):
        saved = b
    elif b is not None:
        second = _model(b)
    job = _job(inputs, dims, shapes, threads, reference)
    with os_errors():
        found = _native.compare(_model(a), job, second, saved, rtol, atol, bool(find_first))
    outputs, first, notes, used, report = found
    first_value = ComparedValue(*first) if first else None
    return Comparison([ComparedValue(*each) for each in outputs], first_value, notes, used, report)


class OperatorTime(NamedTuple):
    operator: str
    ms: float
    calls: int


class NodeTime(NamedTuple):
    name: str
    operator: str
    ms: float
    calls: int


@dataclass(frozen=True)
class Timing:
    """What `bench` measured. A profile fills the two lists, with the slowest first."""

    first_run_ms: float
    median_ms: float
    runs: int
    inputs: dict[str, Any] = field(repr=False)
    operators: list[OperatorTime] = field(repr=False)
    nodes: list[NodeTime] = field(repr=False)


def bench(
    model: Model,
    inputs: Inputs = None,
    *,
    dims: Dims = None,
    shapes: Shapes = None,
    runs: int = 0,
    profile: bool = False,
    trace: Path | None = None,
    threads: int = 1,
    reference: bool = False,
) -> Timing:
    """Time `runs` runs, or as many as fit in a second. `trace` gets a JSON file for Perfetto."""
    job = _job(inputs, dims, shapes, threads, reference)
    with os_errors():
        measured = _native.bench(_model(model), job, runs, bool(profile), trace)
    first_run_ms, median_ms, count, used, operators, nodes = measured
    by_operator = [OperatorTime(*each) for each in operators]
    return Timing(first_run_ms, median_ms, count, used, by_operator, [NodeTime(*n) for n in nodes])


class Cost(NamedTuple):
    """A model's size, and the arithmetic of one run."""

    parameters: int
    multiply_adds: int | None  # None if unknown sizes leave it open.
    by_operator: dict[str, int]  # Of the nodes whose count is known.
    open_nodes: int
    open_dims: list[str]  # What to set in `dims`.
    formula: str  # The count in terms of those, if it is short.


def cost(model: Model, *, dims: Dims = None, shapes: Shapes = None) -> Cost:
    """Count parameters and multiply-adds, as `onnxlight info` does. Nothing is run."""
    return Cost(*_native.cost(_model(model, False), _job(None, dims, shapes)))


def unsupported_operators(model: Model) -> dict[str, int]:
    """Return the operators that onnxlight cannot run, each with the number of its nodes."""
    return _native.unsupported_operators(_model(model, False))
