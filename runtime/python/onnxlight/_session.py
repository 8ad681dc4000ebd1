"""onnxruntime's InferenceSession and IOBinding, on our engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy  # noqa: F401  The first run would import it otherwise, and be slow.

from onnxlight import _native
from onnxlight._errors import SessionError
from onnxlight._options import CPU_PROVIDER, Providers, RunOptions, SessionOptions, check_providers
from onnxlight._schema import ModelProto, TypeProto
from onnxlight._values import OrtValue, onnx_type, require_cpu

_NO_VERSION = 2**63 - 1


def _type_text(declared: TypeProto) -> str:
    name = _native.type_name
    match declared.WhichOneof("value"):
        case "tensor_type":
            return f"tensor({name(declared.tensor_type.elem_type)})"
        case "sparse_tensor_type":
            return f"sparse_tensor({name(declared.sparse_tensor_type.elem_type)})"
        case "sequence_type":
            return f"seq({_type_text(declared.sequence_type.elem_type)})"
        case "optional_type":
            return f"optional({_type_text(declared.optional_type.elem_type)})"
        case "map_type":
            value = _type_text(declared.map_type.value_type)
            return f"map({name(declared.map_type.key_type)},{value})"
        case _:
            return ""


class NodeArg:
    """An input or an output. The type of an output is inferred when it is first read."""

    def __init__(self, name: str, find_type: Callable[[], TypeProto]) -> None:
        self.name = name
        self._find_type = find_type

    @cached_property
    def type(self) -> str:
        """Such as "tensor(float)"."""
        return _type_text(self._find_type())

    @property
    def shape(self) -> list[Any]:
        """For each axis a size, a name, or None."""
        declared = self._find_type()
        if declared.HasField("optional_type"):
            declared = declared.optional_type.elem_type
        dims = declared.tensor_type.shape.dim
        return [dim.dim_value if "dim_value" in dim else dim.dim_param or None for dim in dims]

    def __repr__(self) -> str:
        return f"NodeArg(name={self.name!r}, type={self.type!r}, shape={self.shape})"


class ModelMetadata:
    def __init__(self, model: ModelProto) -> None:
        self.producer_name = model.producer_name
        self.domain = model.domain
        self.description = model.doc_string
        self.version = model.model_version if "model_version" in model else _NO_VERSION
        self.graph_name = model.graph.name
        self.graph_description = model.graph.doc_string
        self.custom_metadata_map = {entry.key: entry.value for entry in model.metadata_props}


def _as_feed(inputs: Mapping[str, Any]) -> dict[str, Any]:
    if not hasattr(inputs, "keys"):
        raise TypeError(f"the inputs must be a dict by name, not {type(inputs).__name__}")
    return dict(inputs)


def _declared(ports: list[tuple[str, TypeProto]]) -> list[NodeArg]:
    return [NodeArg(name, declared.__copy__) for name, declared in ports]


class InferenceSession:
    """Runs a model from a path, from bytes or from a ModelProto. Threads may share it."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes | ModelProto,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        **unused: Any,
    ) -> None:
        if isinstance(path_or_bytes, os.PathLike):
            path_or_bytes = os.fsdecode(path_or_bytes)
        if not isinstance(path_or_bytes, str | bytes):
            from onnxlight._files import adopted  # A session on a file starts faster without it.

            path_or_bytes = adopted(path_or_bytes)
        if not isinstance(path_or_bytes, str | bytes | ModelProto):
            raise TypeError(f"Unable to load from type '{type(path_or_bytes)}'")
        options = SessionOptions() if sess_options is None else sess_options
        if not isinstance(options, SessionOptions):
            raise TypeError(f"sess_options must be a SessionOptions, not {type(options)}")
        check_providers(providers, provider_options)
        engine = _native.Session.open(path_or_bytes, options, options._logs_warnings())
        self._engine = engine
        # Packages read these members of onnxruntime's class, so they have its names.
        self._model_path = path_or_bytes if isinstance(path_or_bytes, str) else None
        self._model_bytes = path_or_bytes if isinstance(path_or_bytes, bytes) else None
        self._sess_options = options
        self._providers = [CPU_PROVIDER]
        self._inputs_meta = _declared(engine.inputs())
        self._outputs_meta = [
            NodeArg(name, partial(engine.output_type, index))
            for index, name in enumerate(engine.output_names())
        ]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Return these outputs, or all. The nodes that they do not need are skipped."""
        feed = input_feed if type(input_feed) is dict else _as_feed(input_feed)
        try:
            return self._engine.run(output_names or None, feed, run_options, None)
        except SessionError:
            self._validate_input(list(feed))
            raise

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        feed = _as_feed(input_dict_ort_values)
        self._validate_input(list(feed))
        return list(map(OrtValue, self._engine.run(output_names or None, feed, run_options, {})))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Call callback(outputs, user_data, error) from another thread. The error is "" if none."""
        from threading import Thread

        feed = _as_feed(input_feed)
        self._validate_input(list(feed))

        def work() -> None:
            try:
                outputs, message = self.run(output_names, feed, run_options), ""
            except Exception as error:
                outputs, message = [], str(error)
            callback(outputs, user_data, message)

        Thread(target=work).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if iobinding._engine is not self._engine:
            raise ValueError("an IOBinding must be used with the session that made it")
        iobinding._run(run_options)

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs_meta

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs_meta

    def get_overridable_initializers(self) -> list[NodeArg]:
        return _declared(self._engine.overridable())

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(self._engine.header())

    def get_session_options(self) -> SessionOptions:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return self._providers

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        check_providers(providers, provider_options)

    def enable_fallback(self) -> None:
        """There is one provider, and so none to fall back from."""

    def disable_fallback(self) -> None:
        """There is one provider, and so none to fall back from."""

    def end_profiling(self) -> str:
        """Write the trace, and return its file's name; or "" without enable_profiling."""
        return self._engine.end_profiling()

    def get_profiling_start_time_ns(self) -> int:
        return self._engine.profiling_start_ns()

    def _validate_input(self, names: list[str]) -> None:
        required = [port.name for port in self._inputs_meta if not port.type.startswith("optional")]
        if missing := [name for name in required if name not in names]:
            raise ValueError(f"Required inputs ({missing}) are missing from input feed ({names}).")


class IOBinding:
    """Inputs and outputs that stay from run to run. An output may have the caller's buffer."""

    def __init__(self, session: InferenceSession) -> None:
        self._engine = session._engine
        self._inputs: dict[str, _native.Value] = {}
        self._buffers: dict[str, _native.Value | None] = {}
        self._results: dict[str, _native.Value] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        self._inputs[name] = self._engine.input_of(name, arr_on_cpu)

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        """The memory at the address must be that large, and outlive the binding."""
        require_cpu(device_type)
        value = _native.Value.at_address(onnx_type(element_type), list(shape), buffer_ptr)
        self.bind_cpu_input(name, value)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        """Without an address, each run makes a new value."""
        require_cpu(device_type)
        buffer = None
        if buffer_ptr is not None:
            if element_type is None or shape is None:
                raise ValueError("a buffer_ptr needs an element_type and a shape")
            buffer = _native.Value.at_address(onnx_type(element_type), list(shape), buffer_ptr)
        self._bind_output(name, buffer)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._bind_output(name, ortvalue)

    def get_outputs(self) -> list[OrtValue]:
        """Return those of the last run, in the order in which they were bound.

        One that has no buffer has no value until the next run.
        """
        return list(map(OrtValue, self._results.values()))

    def copy_outputs_to_cpu(self) -> list[Any]:
        outputs = self.get_outputs()
        return [(each.copied() if each.is_tensor() else each).to_object() for each in outputs]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._buffers.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """The CPU has no queue of work to wait for."""

    def synchronize_outputs(self) -> None:
        """The CPU has no queue of work to wait for."""

    def _bind_output(self, name: str, buffer: _native.Value | None) -> None:
        self._buffers[name] = buffer
        self._results[name] = _native.Value.none() if buffer is None else buffer

    def _run(self, options: RunOptions | None) -> None:
        names = list(self._buffers)
        values = self._engine.run(names, self._inputs, options, self._buffers)
        self._results = dict(zip(names, values, strict=True))
