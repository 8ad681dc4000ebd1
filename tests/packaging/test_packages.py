"""Projects outside the checkout, built as the docs say."""

import os
import re
import resource
import shutil

import onnx
import pytest

from examples_of_docs import released_blocks
from harness import (
    BUILD,
    RESNET,
    ROOT,
    SITE_PACKAGES,
    assert_no_protobuf,
    code_blocks,
    onnxlight,
    run,
)

PAGE = "docs/getting-started.md"
FIND_PACKAGE = "find_package(onnxlight CONFIG REQUIRED)"
WITHOUT_PROTOBUF = [
    "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON",
    "-DCMAKE_DISABLE_FIND_PACKAGE_absl=ON",
    "-DONNXLIGHT_PROTOC=OFF",
]
# A source file that uses the layers that are linked only on demand.
USES_ALL_LAYERS = """
#include <google/protobuf/text_format.h>
#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/json_util.h>
#include <onnx/onnx_pb.h>

int main() {
  onnx::ModelProto model;
  google::protobuf::Timestamp time;
  std::string first, second;
  if (!google::protobuf::TextFormat::ParseFromString("ir_version: 9", &model)) return 1;
  if (!google::protobuf::util::MessageToJsonString(model, &first).ok()) return 1;
  if (!google::protobuf::util::MessageToJsonString(time, &second).ok()) return 1;
  std::cout << first << second << model.GetDescriptor()->field(0)->name();
}
"""


@pytest.fixture
def project(request):
    """The project of the docs, with the official schema. Its fixed place lets the cache work."""
    folder = BUILD / "projects" / request.node.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copy(SITE_PACKAGES / "onnx/onnx-ml.proto", folder)
    shutil.copy(RESNET, folder)
    (folder / "CMakeLists.txt").write_text(code_blocks(PAGE, "cmake")[1])
    (folder / "main.cc").write_text(code_blocks(PAGE, "cpp")[0])
    edit(folder / "main.cc", "<onnxlight/onnx.h>", '"onnx-ml.onnxlight.h"')
    return folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def use_ready_made(project, target, header):
    edit(project / "CMakeLists.txt", "onnxlight_generate(", "# ")
    edit(project / "CMakeLists.txt", "onnxlight::runtime", target)
    edit(project / "main.cc", "onnx-ml.onnxlight.h", header)


def configure(project, *settings, **options):
    return run("cmake", "-S", project, "-B", project / "build", *settings, **options)


def build_and_run(project):
    output = run("cmake", "--build", project / "build", "--parallel", os.cpu_count())
    run(project / "build/app", cwd=project)
    expected = onnx.load(RESNET)
    expected.graph.name = "renamed"
    assert (project / "renamed.onnx").read_bytes() == expected.SerializeToString()
    assert_no_protobuf(project / "build/app")
    return output


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_find_package_and_regeneration(project, installed, generator):
    (project / "my imports").mkdir()
    (project / "my imports/note.proto").write_text('syntax = "proto2";')
    edit(project / "onnx-ml.proto", "package onnx;", 'package onnx; import "note.proto";')
    edit(project / "CMakeLists.txt", "onnx-ml.proto", 'onnx-ml.proto IMPORT_DIRS "my imports"')
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", "-G", generator)
    assert "Generating classes" in build_and_run(project)
    assert "Generating classes" not in build_and_run(project)
    for changed in (project / "my imports/note.proto", installed / "bin/protoc-gen-onnxlight"):
        changed.touch()
        assert "Generating classes" in build_and_run(project)


@pytest.mark.parametrize(("version", "found"), [("0.1", True), ("0.2", True), ("0.3", False)])
def test_find_package_takes_every_version_up_to_ours(tmp_path, installed, version, found):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(app CXX)
        find_package(onnxlight {version} CONFIG QUIET)
        message(STATUS "found: ${{onnxlight_FOUND}}")""")
    assert f"found: {found:d}" in configure(tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")


def first_project(project):
    """Return the first CMakeLists.txt of the docs, which fetches a repository that this makes."""
    repository = project / "repository"
    for name in ("generator", "runtime", "schemas", "tools"):
        shutil.copytree(ROOT / name, repository / name)
    shutil.copy(ROOT / "CMakeLists.txt", repository)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-b", "main"], ["add", "."], [*identity, "commit", "-m", "all"]):
        run("git", *command, cwd=repository)
    return code_blocks(PAGE, "cmake")[0].replace("${ONNXLIGHT_URL}", f'"file://{repository}"')


def use_fetch_content(project):
    fetch = re.findall(r".*FetchContent.*\n", first_project(project))
    edit(project / "CMakeLists.txt", FIND_PACKAGE, "".join(fetch))


def test_fetch_content_needs_only_a_compiler_and_builds_only_what_is_linked(project):
    (project / "CMakeLists.txt").write_text(first_project(project))
    edit(project / "CMakeLists.txt", "onnxlight::onnx", "onnxlight::compat")
    edit(project / "main.cc", "onnx-ml.onnxlight.h", "onnx/onnx_pb.h")
    assert "leaving out the plugin" in configure(project, "-GNinja", *WITHOUT_PROTOBUF)
    build_and_run(project)
    headers = run("ninja", "-C", project / "build", "-t", "deps")
    assert "wire/message.h" in headers and not re.search("include/(google|absl)/", headers)
    symbols = run("nm", "-C", project / "build/app")
    assert "wire::Parser" in symbols
    assert not re.search(r"onnx_light::(text|json_format|well_known)::|Descriptor::", symbols)

    output = configure(project, "-UCMAKE_DISABLE_FIND_PACKAGE_*", "-UONNXLIGHT_PROTOC")
    assert not re.search("leaving out (the plugin|onnxlight::)", output)
    assert "no work to do" in run("ninja", "-C", project / "build")


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@pytest.mark.matrix
def test_fetch_content_takes_under_45_cpu_seconds(project):
    use_fetch_content(project)
    use_ready_made(project, "onnxlight::compat", "onnx/onnx_pb.h")
    settings = ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_COMPILER_LAUNCHER=", *WITHOUT_PROTOBUF]
    start = cpu_seconds()
    configure(project, "-GNinja", *settings)
    run("cmake", "--build", project / "build")
    spent = cpu_seconds() - start
    print(f"cloned, configured and built in {spent:.1f} CPU seconds")
    assert "Building" not in build_and_run(project)
    assert spent < 45


def test_fetch_content_with_the_users_schema(project):
    use_fetch_content(project)
    assert "leaving out the command" in configure(project, "-GNinja")
    assert "onnxlight_onnx" not in build_and_run(project)

    use_ready_made(project, "lib_onnx_proto", "onnxlight/onnx.h")
    edit(project / "main.cc", "int main", "static_assert(onnx::IR_VERSION == 13);\nint main")
    configure(project, "-DONNXLIGHT_ONNX_PROTOS=onnx-ml.proto")
    build_and_run(project)


def test_the_released_project(project, installed):
    (project / "CMakeLists.txt").write_text(released_blocks("cmake", PAGE)[0])
    (project / "main.cc").write_text(released_blocks("cpp", PAGE)[0])
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", "-GNinja")
    build_and_run(project)


def test_two_sets_of_classes_fail_to_configure(project, installed):
    edit(project / "CMakeLists.txt", "onnxlight::runtime", "onnxlight::onnx")
    output = configure(project, f"-DCMAKE_PREFIX_PATH={installed}", status=1)
    assert "ONNXLIGHT_ONE_SET_OF_ONNX_CLASSES" in output


def test_the_source_archive_needs_neither_protobuf_nor_abseil(project):
    run("cpack", "--config", "CPackSourceConfig.cmake", "-B", project / "archive", cwd=BUILD)
    (project / "onnxlight").mkdir()
    archive = next(project.glob("archive/*.tar.gz"))
    run("tar", "-xf", archive, "-C", project / "onnxlight", "--strip-components=1")
    edit(project / "CMakeLists.txt", FIND_PACKAGE, "add_subdirectory(onnxlight)")
    use_ready_made(project, "onnxlight::compat", "onnx/onnx_pb.h")
    output = configure(project, "-GNinja", "-DBUILD_SHARED_LIBS=ON", *WITHOUT_PROTOBUF)
    assert "leaving out the plugin: libprotoc was not found" in output
    build_and_run(project)

    library = project / "build/onnxlight/runtime/libonnxlight_runtime.so"
    assert "SONAME" in run("readelf", "-d", library)
    exported = run("nm", "-DC", "--defined-only", library).splitlines()
    assert all("onnx_light" in line for line in exported)
    assert not any("wire::Parser" in line for line in exported)


def test_pkg_config(project, installed):
    edit(project / "main.cc", "onnx-ml.onnxlight.h", "onnx/onnx_pb.h")
    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(installed.glob("lib*/pkgconfig")))}
    flags = run("pkg-config", "--cflags", "--libs", "onnxlight-compat", env=environment).split()
    run("g++", "main.cc", *flags, "-o", "app", cwd=project)
    run("./app", cwd=project)
    run(installed / "bin/onnxlight", "check", project / "renamed.onnx")


def test_pkg_config_of_each_kind_of_stand_in_serves_all_layers(project, installed):
    (project / "main.cc").write_text(USES_ALL_LAYERS)
    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(installed.glob("lib*/pkgconfig")))}
    modules = ["onnxlight-onnx-compat", "onnxlight-protobuf-compat"]
    flags = run("pkg-config", "--cflags", "--libs", *modules, env=environment).split()
    run("g++", "-std=c++17", "main.cc", *flags, "-o", "app", cwd=project)
    assert run("./app", cwd=project) == '{"irVersion":"9"}"1970-01-01T00:00:00Z"ir_version'


def test_no_installed_header_needs_one_that_stays_behind(installed):
    include = installed / "include"
    needs = {
        (header.name, path)
        for header in (*include.rglob("*.h"), *include.rglob("*.inc"))
        for path in re.findall(r'^#include [<"](onnxlight/\S+)[>"]', header.read_text(), re.M)
    }
    assert ("json_util.h", "onnxlight/compat/json_util.h") in needs
    assert [need for need in needs if not (include / need[1]).exists()] == []


def test_the_installed_upper_parts(project, installed):
    parts = ["analysis", "cpu", "ops", "ort", "passes", "weights", "workbench"]
    use_ready_made(project, " ".join(f"onnxlight::{part}" for part in parts), "onnxlight/onnx.h")
    edit(project / "CMakeLists.txt", "main.cc", "main.cc headers.cc")
    (project / "main.cc").write_text(code_blocks("docs/running.md", "cpp")[0])
    # No installed header may need one that stays behind.
    include = installed / "include"
    folders = [include / "onnxlight" / part for part in ("core", "kernels", "ir", *parts)]
    headers = sorted(
        path.relative_to(include) for folder in folders for path in folder.rglob("*.h")
    )
    (project / "headers.cc").write_text("".join(f"#include <{path}>\n" for path in headers))
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", "-GNinja")
    run("cmake", "--build", project / "build")
    assert run(project / "build/app", cwd=project).startswith("logits: float[1,")
    assert "libproto" not in run("ldd", project / "build/app")

    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(installed.glob("lib*/pkgconfig")))}
    flags = run("pkg-config", "--cflags", "--libs", "onnxlight-cpu", env=environment).split()
    run("g++", "-std=c++20", "main.cc", *flags, "-o", "app", cwd=project)
    assert run("./app", cwd=project) == run(project / "build/app", cwd=project)


def test_running_a_model_needs_no_cuda_toolkit(project, installed):
    use_ready_made(project, "onnxlight::cpu", "onnxlight/onnx.h")
    (project / "main.cc").write_text(code_blocks("docs/running.md", "cpp")[0])
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"
    configure(project, f"-DCMAKE_PREFIX_PATH={installed}", hidden)
    run("cmake", "--build", project / "build")
    assert run(project / "build/app", cwd=project).startswith("logits: float[1,")


def test_the_debian_package(tmp_path):
    run("cpack", "-G", "DEB", "-B", tmp_path, cwd=BUILD)
    (package,) = tmp_path.glob("*.deb")
    files = run("dpkg-deb", "--contents", package)
    for path in (
        "bin/onnxlight",
        "bin/protoc-gen-onnxlight",
        "share/licenses/onnx_light/dlpack/LICENSE",
    ):
        assert f"./usr/{path}\n" in files
    assert "libprotoc" in run("dpkg-deb", "--field", package, "Depends")
    assert "libhwy-dev" in run("dpkg-deb", "--field", package, "Recommends")


def test_the_quickstart():
    assert "saved build/quickstart/edited.onnx" in run(ROOT / "tools/quickstart.sh")
    assert_no_protobuf(ROOT / "build/quickstart/edit_model")
    assert "metadata_props" in onnxlight(
        "diff", RESNET, ROOT / "build/quickstart/edited.onnx", status=1
    )
