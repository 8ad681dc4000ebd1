"""Which users of the official ONNX library get the stand-ins for google/protobuf/.

tests/compat/test_official_onnx.py builds and runs such programs.
"""

import json
import re
import shlex

import pytest

from harness import SITE_PACKAGES, run

# The links of a program beside the ONNX library, and whether it then sees the real headers.
PROGRAMS = {
    "alone": ("", False),
    "by_target": ("protobuf::libprotobuf", True),
    "by_lite_target": ("protobuf::libprotobuf-lite", True),
    "by_variable": ("${Protobuf_LIBRARIES}", True),
    "by_name": ("protobuf", True),
    "by_flag": ("-lgrpc++", True),
    "by_pkg_config": ("PkgConfig::ANY_NAME", True),
    "through_public": ("public_user", True),
    "through_private": ("private_user", False),
    "through_a_cycle": ("cycle", False),
    "by_a_similar_name": ("protobuf_helpers", False),
    "chosen_on": ("", True),
    "chosen_off": ("protobuf::libprotobuf", False),
}
PROJECT = f"""
cmake_minimum_required(VERSION 3.10)
project(app CXX)
find_package(onnxlight CONFIG REQUIRED)
onnxlight_add_onnx_library(onnx SOURCE_DIR "{SITE_PACKAGES}")
add_subdirectory(programs)
"""
# In a folder of their own, whose imported targets the top does not see.
LIBRARIES = """
find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ANY_NAME REQUIRED IMPORTED_TARGET GLOBAL protobuf)
foreach(name public_user private_user cycle protobuf_helpers)
  add_library(${name} STATIC main.cc)
endforeach()
target_link_libraries(public_user PUBLIC protobuf::libprotobuf)
target_link_libraries(private_user PRIVATE protobuf::libprotobuf)
target_link_libraries(cycle PUBLIC protobuf_helpers)
target_link_libraries(protobuf_helpers PUBLIC cycle)
add_library(glue INTERFACE)
target_link_libraries(glue INTERFACE onnx)
"""
CHOICES = """
set_target_properties(chosen_on PROPERTIES ONNXLIGHT_BESIDE_PROTOBUF ON)
set_target_properties(chosen_off PROPERTIES ONNXLIGHT_BESIDE_PROTOBUF OFF)
"""


def compilers_of(project, installed):
    """Configure, and return the compiler with its options for each target."""
    settings = [f"-DCMAKE_PREFIX_PATH={installed}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    run("cmake", "-S", project, "-B", project / "build", *settings)
    entries = json.loads((project / "build/compile_commands.json").read_text())
    found = (re.match(r"(.*) -o \S*CMakeFiles/(\w+)\.dir/", entry["command"]) for entry in entries)
    return {match[2]: shlex.split(match[1]) for match in found}


@pytest.fixture(scope="module")
def compilers(tmp_path_factory, installed):
    project = tmp_path_factory.mktemp("beside")
    programs = "".join(
        f"add_executable({name} main.cc)\ntarget_link_libraries({name} PRIVATE glue {links})\n"
        for name, (links, _) in PROGRAMS.items()
    )
    (project / "programs").mkdir()
    (project / "programs/main.cc").touch()
    (project / "programs/CMakeLists.txt").write_text(LIBRARIES + programs + CHOICES)
    (project / "CMakeLists.txt").write_text(PROJECT)
    return compilers_of(project, installed)


def headers_read(compiler, header):
    return run(*compiler, "-M", "-xc++", "-", input=f"#include <{header}>\n")


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_sees_the_real_headers_if_it_links_the_library(name, compilers):
    headers = headers_read(compilers[name], "google/protobuf/io/coded_stream.h")
    is_beside = PROGRAMS[name][1]
    assert ("/usr/include/google/protobuf/" in headers) == is_beside
    assert ("onnxlight/compat/" in headers) != is_beside


def test_both_in_one_source_file_give_one_line(compilers):
    source = "#include <google/protobuf/message.h>\n#include <onnx/checker.h>\n"
    output = run(*compilers["by_target"], "-fsyntax-only", "-xc++", "-", input=source, status=1)
    assert output.count("error") == 1 and "must be in different source files" in output


def test_the_real_headers_folder_may_be_on_every_targets_path(tmp_path, installed):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/google").symlink_to("/usr/include/google")
    project = PROJECT.replace("add_subdirectory(programs)", "include_directories(real)")
    (tmp_path / "CMakeLists.txt").write_text(project)
    headers = headers_read(compilers_of(tmp_path, installed)["onnx"], "onnx/proto_utils.h")
    assert "onnxlight/compat/" in headers and "real/google" not in headers
