"""Makes `import onnxruntime` and `import onnx` use onnxlight, in this process alone."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Literal

Fill = Callable[[ModuleType], None]


class Finder:
    """Serves some modules itself, and finishes others after their own loader has run them."""

    def __init__(self) -> None:
        self.served: dict[str, tuple[Fill, list[str] | None]] = {}
        self.finished: dict[str, Fill] = {}
        self.refuse: Callable[[str], None] = lambda name: None

    def serve(self, name: str, fill: Fill, folders: list[str] | None = None) -> None:
        """With `folders`, even none, it is a package whose other modules lie there."""
        self.served[name] = (fill, folders)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name in self.served:
            fill, folders = self.served[name]
            made = ModuleSpec(name, _Loader(fill), origin="onnxlight")  # type: ignore[arg-type]
            made.submodule_search_locations = folders
            return made
        self.refuse(name)
        spec = self.find_installed(name, path) if name in self.finished else None
        if spec is not None:
            spec.loader = _Loader(self.finished[name], spec.loader)  # type: ignore[assignment]
        return spec

    def find_installed(self, name: str, path: Sequence[str] | None = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self)
        return next(filter(None, (finder.find_spec(name, path) for finder in others)), None)


class _Loader:
    def __init__(self, fill: Fill, inner: Any = None) -> None:
        self._fill = fill
        self._inner = inner

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._inner is not None:
            self._inner.exec_module(module)
        self._fill(module)

    def __getattr__(self, name: str) -> Any:
        """Tools ask a package's own loader for its files."""
        return getattr(self._inner, name)


_finder = Finder()
_chosen: dict[str, object] = {}


def stand_in(*, onnxruntime: bool = True, onnx: bool | Literal["messages"] = True) -> None:
    """Make later imports of onnxruntime give our engine, and an installed onnx use our messages.

    With onnx="messages", only the classes are replaced. Otherwise onnx also loads, saves, checks
    and infers past 2 GB. Call it before either package is imported; a second call adds to it.
    """
    if onnx not in (True, False, "messages"):
        raise ValueError(f"onnx must be True, False or 'messages', not {onnx!r}")
    wanted = {"onnxruntime": onnxruntime, "onnx": onnx}
    new = {name: how for name, how in wanted.items() if how and _chosen.get(name) != how}
    for name in new:
        if name in sys.modules:
            raise ImportError(f"{name} is imported already; call onnxlight.stand_in() before that")
    if new and _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    if "onnxruntime" in new:
        from onnxlight import _as_onnxruntime

        _as_onnxruntime.install(_finder)
    if "onnx" in new:
        from onnxlight import _as_onnx

        _as_onnx.install(_finder, only_messages=onnx == "messages")
    _chosen.update(new)
