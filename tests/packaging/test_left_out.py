"""Asking for a part that was not built names what was missing."""

import pytest

from harness import ROOT, run

HEAD = "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\nadd_executable(app main.cc)\n"
SUBPROJECT = f'add_subdirectory("{ROOT}" onnxlight)\n'
GENERATE = f'onnxlight_generate(TARGET app PROTOS "{ROOT}/schemas/onnx.proto")\n'


def hiding(*packages):
    return [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in packages]


@pytest.fixture(scope="module")
def configure(tmp_path_factory):
    """Configures one project again and again, so that the compiler is examined once."""
    project = tmp_path_factory.mktemp("left_out")
    (project / "main.cc").touch()

    def configure(text, *settings, status=1):
        (project / "CMakeLists.txt").write_text(HEAD + text)
        forget = [f"-U{name}" for name in ("CMAKE_DISABLE_FIND_*", "ONNXLIGHT_*", "onnxlight_DIR")]
        forget.append("-DONNXLIGHT_WITH_CUDA=OFF")
        command = ["cmake", "-S", project, "-B", project / "build", "--log-level=WARNING"]
        return " ".join(run(*command, *forget, *settings, status=status).split())

    return configure


@pytest.mark.parametrize(
    ("link", "settings", "reason"),
    [
        ("onnxlight::ops", hiding("absl"), "Abseil was not found"),
        ("onnxlight::cpu", hiding("absl"), "it needs onnxlight::ops, and Abseil was not found"),
        ("onnx_kernels", hiding("absl"), "it needs onnxlight::ops, and Abseil was not found"),
        (
            "onnxlight::ort_reader",
            hiding("absl"),
            "it needs onnxlight::ops, and Abseil was not found",
        ),
        ("onnxlight::cpu", hiding("hwy"), "Highway was not found"),
        ("lib_onnx_proto", ["-DONNXLIGHT_BUILD_ONNX=OFF"], "ONNXLIGHT_BUILD_ONNX is off"),
    ],
)
def test_linking_it_in_a_subproject(link, settings, reason, configure):
    output = configure(f"{SUBPROJECT}target_link_libraries(app PRIVATE {link})", *settings)
    assert f"app links {link}, which onnxlight left out: {reason}." in output


@pytest.mark.parametrize(("package", "name"), [("Protobuf", "libprotoc"), ("absl", "Abseil")])
def test_generating_without_the_plugin(package, name, configure):
    assert f"left out: {name} was not found" in configure(SUBPROJECT + GENERATE, *hiding(package))


def test_a_project_may_do_without_it(configure):
    optional = """
        target_link_libraries(app PRIVATE $<TARGET_NAME_IF_EXISTS:onnxlight::cpu>)
        if(TARGET onnxlight::cpu)
          message(FATAL_ERROR "it has a target")
        endif()"""
    assert configure(SUBPROJECT + optional, *hiding("absl"), status=0).count("left out") == 0


@pytest.fixture(scope="module")
def bare_install(tmp_path_factory):
    """The setting that finds an install with no optional package. Its libraries are empty files."""
    build = tmp_path_factory.mktemp("bare")
    run("cmake", "-S", ROOT, "-B", build, *hiding("Protobuf", "absl"))
    (build / "runtime/libonnxlight_runtime.a").touch()
    (build / "schemas/libonnxlight_onnx.a").touch()
    run("cmake", "--install", build, "--prefix", build / "prefix")
    return f"-DCMAKE_PREFIX_PATH={build}/prefix"


@pytest.mark.parametrize(
    ("components", "text", "expected"),
    [
        ("onnx cpu", "", "without cpu: it needs onnxlight::ops, and Abseil was not found"),
        ("plugin", "", "without plugin: libprotoc was not found"),
        ("cpus", "", "without cpus: there is no such part"),
        ("", "target_link_libraries(app PRIVATE onnxlight::ir)", "and Abseil was not found"),
        ("", GENERATE, "left out: libprotoc was not found"),
    ],
)
def test_asking_an_install_for_it(components, text, expected, configure, bare_install):
    find = f"find_package(onnxlight CONFIG REQUIRED {components})\n"
    assert expected in configure(find + text, bare_install)


def test_optional_components_say_whether_they_are_there(configure, bare_install):
    text = """
        find_package(onnxlight CONFIG REQUIRED OPTIONAL_COMPONENTS compat cpu)
        message(WARNING "compat ${onnxlight_compat_FOUND}, cpu ${onnxlight_cpu_FOUND}")"""
    assert "compat TRUE, cpu FALSE" in configure(text, bare_install, status=0)


@pytest.mark.parametrize(
    ("link", "hidden", "missing"),
    [
        ("onnxlight::cpu", ["hwy"], "Highway"),
        ("onnx_core", ["absl"], "Abseil"),
        ("onnxlight::workbench", ["absl", "hwy"], "Abseil, Highway"),
    ],
)
def test_an_install_names_the_libraries_that_a_part_lacks(
    link, hidden, missing, configure, installed
):
    find = f'find_package(onnxlight CONFIG REQUIRED PATHS "{installed}" NO_DEFAULT_PATH)\n'
    settings = hiding(*hidden)
    output = configure(f"{find}target_link_libraries(app PRIVATE {link})", *settings)
    assert f"which needs what was not found: {missing}." in output
    configure(f"{find}target_link_libraries(app PRIVATE onnxlight::onnx)", *settings, status=0)
