"""A layer includes only what docs/architecture.md allows it."""

import re

from harness import ROOT

RUNTIME = ROOT / "runtime/onnxlight"
LAYERS = {
    "system": set(),
    "wire": {"system"},
    "io": {"wire"},
    "reflection": {"io"},
    "text": {"reflection"},
    "well_known": {"wire"},
    "json": {"text", "well_known"},
    "model": {"wire"},
    "onnx.h": {"model"},
    "compat": {"onnx.h", "json"},
    "ops": {"onnx.h"},
    "core": {"ops"},
    "kernels": {"core"},
    "ir": {"ops"},
    "analysis": {"ir", "text"},
    "weights": {"core"},
    "passes": {"analysis", "weights"},
    "cpu": {"kernels", "passes"},
    "ort": {"passes"},
    "workbench": {"cpu", "ort", "json"},
    "c_api": {"workbench"},
    "bare": {"core"},
}
# Outside libraries are not passed on to the layers above.
LIBRARIES = {
    "model": "dlpack|stddef.h|stdint.h",
    "core": "absl",
    "ops": "absl",
    "ir": "absl",
    "analysis": "absl",
    "workbench": "absl|nlohmann|utf8proc.h|zlib.h",
    "kernels": "absl|re2|utf8proc.h|jpeglib.h|jerror.h|png.h|tiffio.h|webp|openjpeg.h",
    "weights": "nlohmann|cuda.h|cuda_runtime_api.h",
    "cpu": "hwy|absl|immintrin.h",
    "ort": "flatbuffers|layout_generated.h",
}
# The files that may include the headers of an operating system or a compiler.
NATIVE = r"system/(posix\w*|linux|macos|wasm|windows_\w+|win32|compiler|processor\w*)\.(cc|h)"


def reachable(layer):
    return {layer}.union(*map(reachable, LAYERS[layer]))


def test_layers():
    assert {folder.name for folder in RUNTIME.iterdir()} == set(LAYERS) - {"onnx.h"}
    for file in (*RUNTIME.rglob("*.h"), *RUNTIME.rglob("*.cc")):
        layer = file.relative_to(RUNTIME).parts[0]
        for path in re.findall(r'^#include [<"](\S+[./]\S+)[>"]', file.read_text(), re.M):
            first, *rest = path.split("/")
            if first == "onnxlight":
                assert rest[0] in reachable(layer), f"{file} includes {path}"
            elif not re.fullmatch(NATIVE, str(file.relative_to(RUNTIME))):
                assert re.fullmatch(LIBRARIES.get(layer, ""), first), f"{file} includes {path}"


def test_only_the_system_layer_asks_for_the_os_or_the_compiler():
    systems = r"^\s*#\s*(el)?if.*(_WIN32|_MSC_VER|__(MINGW|linux|APPLE|EMSCRIPTEN|unix))"
    extensions = r"__attribute__|__builtin_|__declspec|gnu::|pragma GCC"
    folders = [RUNTIME, ROOT / "generator", ROOT / "schemas", ROOT / "tools/command"]
    for file in (path for folder in folders for path in folder.rglob("*")):
        if file.suffix in (".h", ".cc") and file.parent != RUNTIME / "system":
            assert not re.search(f"{systems}|{extensions}", file.read_text(), re.M), file
