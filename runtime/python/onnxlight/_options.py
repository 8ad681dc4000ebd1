"""onnxruntime's options of sessions and runs, and its choice of providers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NoReturn

from onnxlight import _native
from onnxlight._errors import session_error

if TYPE_CHECKING:
    from onnxlight._values import OrtValue

CPU_PROVIDER = "CPUExecutionProvider"
Providers = Sequence[str | tuple[str, dict[Any, Any]]]

_WARNING_SEVERITY = 2
_default_severity = _WARNING_SEVERITY


class GraphOptimizationLevel(IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class SessionOptions:
    """docs/python.md says which of these change a session. The others are only kept."""

    # So that a misspelt option is an error.
    __slots__ = (
        "_config",
        "_dimensions",
        "_external_files",
        "_external_initializers",
        "_shared_initializers",
        "enable_cpu_mem_arena",
        "enable_mem_pattern",
        "enable_mem_reuse",
        "enable_profiling",
        "execution_mode",
        "execution_order",
        "graph_optimization_level",
        "inter_op_num_threads",
        "intra_op_num_threads",
        "log_severity_level",
        "log_verbosity_level",
        "logid",
        "memory_limit",
        "optimized_model_filepath",
        "profile_file_prefix",
        "use_deterministic_compute",
        "use_per_session_threads",
    )

    def __init__(self) -> None:
        self.intra_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.optimized_model_filepath: str | os.PathLike[str] = ""
        self.enable_profiling = False
        self.profile_file_prefix = "onnxruntime_profile_"
        self.log_severity_level = -1
        self.memory_limit = 0  # Ours: the bytes that a run may take, or 0 for the machine's.

        self.enable_cpu_mem_arena = True
        self.enable_mem_pattern = True
        self.enable_mem_reuse = True
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.execution_order = ExecutionOrder.DEFAULT
        self.inter_op_num_threads = 0
        self.log_verbosity_level = 0
        self.logid = ""
        self.use_deterministic_compute = False
        self.use_per_session_threads = True

        self._config: dict[str, str] = {}
        self._dimensions: list[tuple[str, bool, int]] = []
        self._shared_initializers: dict[str, _native.Value] = {}
        self._external_initializers: dict[str, _native.Value] = {}
        self._external_files: dict[str, bytes] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        _native.RunSettings().add_run_config_entry(key, value)  # It refuses the same entries.
        self._config[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._config:
            raise RuntimeError(f"SessionOptions has no entry {key!r}")
        return self._config[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._dimensions.append((name, False, size))

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        self._dimensions.append((denotation, True, size))

    def add_initializer(self, name: str, value: OrtValue) -> None:
        _add_once(self._shared_initializers, name, value)

    def add_external_initializers(self, names: Sequence[str], values: Sequence[OrtValue]) -> None:
        for name, value in zip(names, values, strict=True):
            _add_once(self._external_initializers, name, value)

    def add_external_initializers_from_files_in_memory(
        self, names: Sequence[str], buffers: Sequence[Any], lengths: Sequence[int]
    ) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            self._external_files[name] = bytes(buffer)[:length]

    def has_providers(self) -> bool:
        return False

    def register_custom_ops_library(self, path: str) -> NoReturn:
        raise session_error(9, f"{path}: onnxlight's Python package loads no custom operators")

    def _logs_warnings(self) -> bool:
        level = self.log_severity_level
        return (_default_severity if level < 0 else level) <= _WARNING_SEVERITY


def _add_once(values: dict[str, _native.Value], name: str, value: OrtValue) -> None:
    if name in values:
        raise session_error(2, f"the initializer {name!r} has been added already")
    values[name] = value


class RunOptions(_native.RunSettings):
    """Setting `terminate`, from any thread, stops the runs that were given these options."""

    logid = ""
    log_severity_level = -1
    log_verbosity_level = 0
    only_execute_path_to_fetches = False  # Runs always skip what their outputs do not need.


def set_default_logger_severity(severity: int) -> None:
    """From 3 on, sessions print no warnings."""
    global _default_severity
    if not 0 <= severity <= 4:
        raise ValueError(f"a severity is from 0 to 4, not {severity}")
    _default_severity = severity


def get_available_providers() -> list[str]:
    return [CPU_PROVIDER]


def check_providers(providers: Providers | None, options: Sequence[object] | None) -> None:
    """As onnxruntime without a GPU: other providers get a warning, and the CPU does the work."""
    if providers is None:
        return
    if isinstance(providers, str) or not isinstance(providers, Sequence):
        raise ValueError("'providers' should be a list of names, or of (name, dict) pairs")
    if options is not None and len(options) != len(providers):
        raise ValueError("'providers' and 'provider_options' should have the same length")
    for provider in providers:
        name = provider[0] if isinstance(provider, tuple) else provider
        if name != CPU_PROVIDER:
            warnings.warn(f"onnxlight has no provider {name!r}, and runs on the CPU", stacklevel=3)
