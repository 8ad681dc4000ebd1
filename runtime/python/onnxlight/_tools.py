"""What reads or rewrites a whole model. Each takes a model or a path, and changes neither."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from onnxlight import _native
from onnxlight._errors import BadInputError, BadModelError
from onnxlight._files import Path, adopted, load, os_errors
from onnxlight._schema import ModelProto

Model = ModelProto | Path


def _model(source: Model, with_data: bool = True) -> ModelProto:
    source = adopted(source)
    if isinstance(source, ModelProto):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"expected an onnxlight.ModelProto or a path, not {type(source)}")
    return load(source, load_external_data=with_data, no_copy=True)


class Fault(NamedTuple):
    severity: str  # "error" or "warning"
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class CheckError(BadModelError):
    """A model has errors. `faults` lists them, with its warnings."""

    faults: list[Fault]


def check(
    model: Model, *, strict: bool = False, runnable: bool = False, most_listed: int = 100
) -> list[Fault]:
    """Raise CheckError if the model has errors, and else return its warnings.

    With strict, errors are what ONNX's full check refuses. With runnable, so is a missing kernel.
    """
    count, found = _native.check(_model(model), strict, runnable, most_listed)
    faults = [Fault(*fault) for fault in found]
    if count:
        name = "the model" if isinstance(model, ModelProto) else os.fspath(model)
        lines = [f"  {fault}" for fault in faults if fault.severity == "error"]
        error = CheckError("\n".join([f"{name} has {count} fault{'s' * (count > 1)}:", *lines]))
        error.faults = faults
        raise error
    return faults


def infer_shapes(model: Model, *, strict: bool = False) -> ModelProto:
    """Return a copy that declares the type and shape of each value, and shares the weights.

    With strict, a node whose inputs do not fit, or a wrong declaration, is a BadModelError.
    """
    return _native.infer_shapes(_model(model), strict)


def optimize(
    model: Model,
    *,
    freeze_defaults: bool = False,
    fold_dequantize: bool = False,
    trust_value_info: bool = False,
    max_growth_bytes: int | None = None,
    max_total_growth_bytes: int | None = None,
) -> ModelProto:
    """Return a smaller model with the same results, by the passes of docs/passes.md."""
    options = {
        "fold_dequantize": fold_dequantize,
        "trust_value_info": trust_value_info,
        "max_growth_bytes": max_growth_bytes,
        "max_total_growth_bytes": max_total_growth_bytes,
    }
    given = {name: value for name, value in options.items() if value is not None}
    return _native.optimize(_model(model), freeze_defaults, given)


def extract(model: Model, inputs: Iterable[str] = (), outputs: Iterable[str] = ()) -> ModelProto:
    """Return what lies between these values. Each list defaults to the model's own."""
    names = [[each] if isinstance(each, str) else list(each) for each in (inputs, outputs)]
    return _native.extract(_model(model), *names)


class Difference(NamedTuple):
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}"


def diff(a: Model, b: Model) -> list[Difference]:
    """Return the fields and tensors that differ, however the tensors are stored."""
    return [Difference(*each) for each in _native.diff(_model(a), _model(b))]


class Drawing:
    """A graph as a picture, which a notebook shows. All but `dot` need Graphviz's program dot."""

    def __init__(self, dot: str, nodes: int) -> None:
        self.dot = dot
        self.nodes = nodes

    def render(self, format: str = "svg") -> bytes:
        """Return the picture in a format of Graphviz."""
        return self.dot.encode() if format == "dot" else _native.render(self.dot, format)

    def save(self, path: Path) -> None:
        """Write it in the format of the path's extension."""
        format = os.path.splitext(path)[1][1:].lower()
        if not format:
            raise ValueError(f"{os.fspath(path)} needs an extension, such as .svg")
        picture = self.render(format)
        with os_errors():
            _native.write_file(picture, path, {})

    def _repr_svg_(self) -> str:
        return self.render().decode()

    def __repr__(self) -> str:
        return f"<Drawing of {self.nodes} nodes>"


def draw(
    model: Model,
    *,
    match: str = "",
    around: str = "",
    radius: int = 4,
    first: int = 0,
    count: int = 0,
    max_nodes: int = 2000,
) -> Drawing:
    """Draw the graph, or the nodes that meet each condition that is given.

    Those are: a name that contains `match`; within `radius` steps of the node or value `around`;
    among `count` nodes from the index `first`.
    """
    drawing = Drawing(*_native.draw(_model(model, False), match, around, radius, first, count))
    if drawing.nodes > max_nodes:
        raise BadInputError(
            f"{drawing.nodes} nodes are too many to read; "
            "choose a part with match, around, or first and count, or raise max_nodes"
        )
    return drawing
