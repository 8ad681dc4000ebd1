"""Our declarations of DLPack against the real header, and beside it in one source file."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, RUNTIME, compile_program, run

OURS = ROOT / "runtime/onnxlight/model/dlpack_types.h"
INCLUDES = [f"-I{ROOT}/runtime", f"-I{BUILD}/include/onnxlight/third_party"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wundef", "-Werror"]
USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("ONNXLIGHT_CACHE", USER_CACHE / "onnxlight"))
VERSIONS = ["0.5", "0.6", "0.8", "1.3"]


def real_header(version):
    """Return Debian's header for 0.6, and conda-forge's for the others."""
    if version == "0.6":
        return Path("/usr/include/dlpack/dlpack.h")
    prefix = CACHE / f"dlpack-{version}"
    header = prefix / "include/dlpack/dlpack.h"
    if not header.exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"DLPack {version} comes from conda-forge, and micromamba is not installed")
        package = ["-c", "conda-forge", "--no-deps", f"dlpack={version}"]
        run("micromamba", "create", "--quiet", "-y", "-p", prefix, *package)
    return header


def facts_of(header):
    """Return C++ expressions for every constant, type and field that a header declares."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header.read_text(), flags=re.S)
    facts = [f"+{name}" for name in re.findall(r"\bkDL\w+", text)]
    facts += re.findall(r"#define (DLPACK_(?:FLAG|MAJOR|MINOR)\w+)", text)
    for name in re.findall(r"} (DL\w+);", text) + re.findall(r"typedef int \(\*(\w+)\)", text):
        facts += [f"typeid({name}).name()", f"sizeof({name})", f"alignof({name})"]
    for body, name in re.findall(r"typedef struct[^{]*{([^}]*)} (\w+);", text):
        for field in re.findall(r"(\w+)(?:\)\(.*\))?;", body):
            facts += [f"offsetof({name}, {field})", f"typeid(decltype({name}::{field})).name()"]
    return facts


def evaluate(facts, header, folder):
    lines = [f'#include "{header}"', "#include <iostream>", "#include <typeinfo>", "int main() {"]
    lines += [*(f'std::cout << "{fact} " << {fact} << std::endl;' for fact in facts), "}"]
    (folder / "facts.cc").write_text("\n".join(lines))
    run("g++", "facts.cc", "-o", "facts", cwd=folder)
    return run("./facts", cwd=folder).splitlines()


@pytest.mark.parametrize("version", VERSIONS)
def test_ours_declares_all_that_the_real_one_does_and_alike(version, tmp_path):
    facts = facts_of(real_header(version))
    assert "offsetof(DLManagedTensor, deleter)" in facts and "+kDLCUDAHost" in facts
    assert evaluate(facts, OURS, tmp_path) == evaluate(facts, real_header(version), tmp_path)


def test_ours_declares_nothing_else():
    assert set(facts_of(OURS)) == set(facts_of(real_header("1.3")))


def check(folder, headers, code, *flags, language="c++"):
    source = "".join(f"#include <{header}>\n" for header in headers) + code
    command = ["g++", "-fsyntax-only", *STRICT, *INCLUDES, *flags, f"-x{language}", "-"]
    run(*command, input=source, cwd=folder)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("on_the_path", [True, False])
def test_a_real_header_that_comes_later_misses_nothing(version, on_the_path, tmp_path):
    real = real_header(version)
    code = "auto facts = (" + " + ".join(f"sizeof({fact})" for fact in facts_of(real)) + ");"
    code = f"#include <typeinfo>\n{code}\nstatic_assert(kDLBool == 6);"
    if on_the_path:
        check(tmp_path, [OURS, "dlpack/dlpack.h"], code, f"-I{real.parents[1]}")
    else:
        check(tmp_path, [OURS, real], code)


def test_a_later_version_on_the_path_is_used_whole(tmp_path):
    text = real_header("1.3").read_text().replace("MINOR_VERSION 3", "MINOR_VERSION 4")
    (tmp_path / "dlpack").mkdir()
    (tmp_path / "dlpack/dlpack.h").write_text(text.replace("kDLTrn = 18,", "kDLTrn = 18, kDLNew,"))
    check(tmp_path, [OURS, "dlpack/dlpack.h"], "DLDevice device{kDLNew, 0};", "-I.")


@pytest.mark.parametrize("version", ["0.5", "1.3"])
def test_a_program_on_a_real_header_that_comes_first_links_and_runs(version, tmp_path):
    (tmp_path / "main.cc").write_text("""
        #include <dlpack/dlpack.h>
        #include <onnxlight/onnx.h>
        static_assert(EXPECTED);
        int main() {
          auto tensor = onnx::tensors::MakeTensor<float>("w", {2}, {1, 2});
          tensor = onnx::ImportDLPack(onnx::ExportDLPackVersioned(tensor));
          DLManagedTensor* managed = onnx::ReleaseDLPack(tensor);
          const bool right = static_cast<float*>(managed->dl_tensor.data)[1] == 2 &&
                             managed->dl_tensor.dtype.code == kDLFloat;
          managed->deleter(managed);
          return right ? 0 : 1;
        }""")
    expected = {"0.5": "DLPACK_VERSION < 60", "1.3": "DLPACK_MINOR_VERSION == 3"}[version]
    flags = [f"-DEXPECTED={expected}", f"-I{BUILD}/include", f"-I{real_header(version).parents[1]}"]
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    run(compile_program([tmp_path / "main.cc"], tmp_path / "main", *flags, libraries=libraries))


@pytest.mark.parametrize("language", ["c", "c++"])
def test_ours_serves_as_the_header_where_there_is_no_real_one(language, tmp_path):
    builtin = run("g++", "-print-file-name=include").strip()
    flags = ["-nostdinc", "-ffreestanding", "-isystem", builtin]
    code = "DLDevice device = {kDLTrn, DLPACK_VERSION};"
    check(tmp_path, ["dlpack/dlpack.h"], code, *flags, language=language)
