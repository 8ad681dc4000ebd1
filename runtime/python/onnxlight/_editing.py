"""The edits of docs/editing.md. Each takes a model or a path, and returns a new model."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence

from onnxlight import _native
from onnxlight._schema import ModelProto
from onnxlight._tools import Model, _model


def _texts(pairs: Mapping[str, str]) -> dict[str, str]:
    for key, value in pairs.items():
        if not isinstance(key, str) or not isinstance(value, str):
            raise TypeError(f"keys and values must be strings, not {key!r}: {value!r}")
    return dict(pairs)


def fix_sizes(
    model: Model,
    *,
    dims: Mapping[str, int] | None = None,
    shapes: Mapping[str, Sequence[int | None]] | None = None,
) -> ModelProto:
    """Give the inputs these sizes, and declare what follows from them for all other values.

    `dims` is by the name of a dimension and `shapes` by the name of an input, where None or -1
    leaves an axis as it is. An unknown name, a wrong rank or a contradiction is a BadInputError.
    """
    sizes = {name: operator.index(size) for name, size in (dims or {}).items()}
    lists = {
        name: [-1 if size is None else operator.index(size) for size in shape]
        for name, shape in (shapes or {}).items()
    }
    return _native.fix_sizes(_model(model), sizes, lists)


def to_float16(
    model: Model,
    *,
    keep: Iterable[str] = (),
    freeze_defaults: bool = False,
    report: Callable[[str], object] | None = None,
) -> ModelProto:
    """Convert the weights and the arithmetic, but not the inputs, outputs and what would overflow.

    `keep` names further operators, nodes or outputs of nodes that stay in float. `report`, such as
    `print`, is called with a few lines that say what stayed in float, and why.
    """
    names = [keep] if isinstance(keep, str) else list(keep)
    converted, text = _native.to_float16(_model(model), names, freeze_defaults)
    if report is not None:
        report(text.rstrip())
    return converted


def rename(model: Model, names: Mapping[str, str]) -> ModelProto:
    """Rename inputs, outputs and inner values, all at once, so that two may swap their names.

    A name that no value has, or a new one that another value keeps, is a BadInputError.
    """
    return _native.rename(_model(model), _texts(names))


def set_metadata(model: Model, entries: Mapping[str, str]) -> ModelProto:
    """Set these entries of `metadata_props`, and keep the others."""
    return _native.set_metadata(_model(model), _texts(entries))
