"""The modules that stand in for onnxruntime's. Its tools come from the real package, if any."""

from __future__ import annotations

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import onnxlight
from onnxlight import _errors, _native
from onnxlight._stand_in import Finder

_SHARED = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "get_available_providers",
    "set_default_logger_severity",
]
# There is no telemetry, no verbose log, and no library of a GPU.
_WITHOUT_EFFECT = [
    "disable_telemetry_events",
    "enable_telemetry_events",
    "preload_dlls",
    "set_default_logger_verbosity",
]
_NATIVE_MODULES = [
    "onnxruntime.capi._pybind_state",
    "onnxruntime.capi.onnxruntime_inference_collection",
    "onnxruntime.capi.onnxruntime_pybind11_state",
]
_TOOLS = ["backend", "datasets", "quantization", "tools", "transformers"]


def _fill_api(module: ModuleType) -> None:
    def missing(name: str) -> Any:
        raise AttributeError(f"onnxlight stands in for {module.__name__}, and has no {name!r}")

    members = vars(module)
    members.update({name: getattr(onnxlight, name) for name in _SHARED})
    members.update(dict.fromkeys(_WITHOUT_EFFECT, lambda *arguments, **keywords: None))
    members.update(
        __getattr__=missing,
        get_all_providers=onnxlight.get_available_providers,
        get_build_info=lambda: f"onnxlight {_native.__version__}",
        get_device=lambda: "CPU",
        get_version_string=lambda: _native.ONNXRUNTIME_VERSION,
    )


def _fill_native(module: ModuleType) -> None:
    _fill_api(module)
    vars(module).update({kind.__name__: kind for kind in _errors.SessionError.__subclasses__()})


def _fill_package(module: ModuleType) -> None:
    _fill_api(module)
    version = _native.ONNXRUNTIME_VERSION
    vars(module).update(
        __file__=__file__, __version__=version, version=version, package_name="onnxruntime"
    )
    for name in _NATIVE_MODULES:
        import_module(name)


class _Distribution:
    """Packages ask importlib.metadata for onnxruntime's version, also where it is not installed."""

    def find_spec(self, *arguments: object) -> None:
        return None

    def find_distributions(self, context: Any = None) -> list[Any]:
        from importlib.metadata import Distribution

        class Ours(Distribution):
            def read_text(self, filename: str) -> str | None:
                text = f"Name: onnxruntime\nVersion: {_native.ONNXRUNTIME_VERSION}\n"
                return text if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                raise FileNotFoundError(path)

        return [Ours()] if getattr(context, "name", None) == "onnxruntime" else []


def install(finder: Finder) -> None:
    real = finder.find_installed("onnxruntime")
    folders = list(real.submodule_search_locations or []) if real else []
    finder.serve("onnxruntime", _fill_package, folders)
    finder.serve("onnxruntime.capi", lambda module: None, [])
    for name in _NATIVE_MODULES:
        finder.serve(name, _fill_native)
    if folders:
        return

    def refuse(name: str) -> None:
        if name.startswith("onnxruntime.") and name.removeprefix("onnxruntime.") in _TOOLS:
            raise ModuleNotFoundError(
                f"{name} comes from the real onnxruntime package, which is not installed; "
                "onnxlight stands in only for its engine",
                name=name,
            )

    finder.refuse = refuse
    sys.meta_path.append(_Distribution())
