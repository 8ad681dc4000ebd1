"""Install llama.cpp from the sources of llama-cpp-python, compiled for this processor."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = ["llama-cpp-python==0.3.38", "gguf==0.19.0"]
# All arithmetic is in ggml, which keeps its -O3, and four files do the bookkeeping of a token. The
# rest loads models and builds graphs, and would take most of the compiler's time.
CHEAP_FRONT = """
function(optimize_only_steps)
  target_compile_options(llama PRIVATE -O0)
  get_target_property(folder llama SOURCE_DIR)
  foreach(part batch context graph kv-cache)
    set_source_files_properties(${folder}/llama-${part}.cpp TARGET_DIRECTORY llama
      PROPERTIES COMPILE_OPTIONS -O2)
  endforeach()
endfunction()
cmake_language(DEFER CALL optimize_only_steps)
"""


def install(folder: Path) -> dict[str, str]:
    """Return the environment of a Python that has both packages; the first use takes minutes."""
    installed = folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != PACKAGES:
        print(f"Building llama.cpp in {folder}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / "front.cmake").write_text(CHEAP_FRONT)
        settings = {
            "build-dir": folder / "build",
            "build.targets": "llama",
            "install.components": "none",  # The libraries stay where they were built.
            "cmake.define.LLAVA_BUILD": "OFF",
            "cmake.define.GGML_NATIVE": "ON",
            "cmake.define.CMAKE_PROJECT_llama_cpp_INCLUDE": folder / "front.cmake",
        }
        command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *PACKAGES]
        command += ["--no-cache-dir", "--no-binary=llama-cpp-python", f"--target={folder}/packages"]
        command += [f"--config-settings={key}={value}" for key, value in settings.items()]
        subprocess.run(command, check=True, stdout=sys.stderr)
        installed.write_text("\n".join(PACKAGES))
    libraries = str(folder / "build/bin")
    return os.environ | {
        "PYTHONPATH": str(folder / "packages"),
        "LLAMA_CPP_LIB_PATH": libraries,
        "LD_LIBRARY_PATH": libraries,
    }
