"""Projects that know only libprotobuf, switched by replace-protobuf.cmake."""

import re
import shutil

import onnx
import pytest

from harness import BUILD, RESNET, SITE_PACKAGES, assert_no_protobuf, code_blocks, run

POINT = 'syntax = "proto2"; package geo; message Point { optional int32 x = 1; }'
LINE = 'syntax = "proto2"; package geo; import "{}"; message Line {{ repeated Point points = 1; }}'
PRINT_POINT = """
    #include <cstdio>
    #include "point.pb.h"
    int main() {
      geo::Point point;
      point.set_x(65);
      std::fputs(point.SerializeAsString().c_str(), stdout);
    }"""
PRINT_LINE = PRINT_POINT.replace("point.pb.h", "line.pb.h").replace(
    "geo::Point point;", "geo::Line line; geo::Point& point = *line.add_points();"
)
POINT_BYTES = "\x08A"


class Project:
    """A folder of sources. Its fixed place lets the compiler cache work."""

    def __init__(self, name, prefix):
        self.folder = BUILD / "projects" / re.sub(r"\W", "_", name)
        self.build = self.folder / "build"
        self.prefix = prefix
        shutil.rmtree(self.folder, ignore_errors=True)

    def write(self, lists, files=()):
        head = "cmake_minimum_required(VERSION 3.10)\nproject(unaware CXX)\n"
        for name, text in {"CMakeLists.txt": head + lists, **dict(files)}.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text + "\n")

    def configure(self, *settings, switch=True, **options):
        if switch:
            (setting,) = re.findall(
                r"-DCMAKE_PROJECT\S+", code_blocks("docs/migration.md", "sh")[0]
            )
            settings = (setting.replace("PREFIX", str(self.prefix)), *settings)
        return run("cmake", "-GNinja", "-S", self.folder, "-B", self.build, *settings, **options)

    def make(self, *targets):
        return run("ninja", "-C", self.build, *targets)

    def output_of(self, program, *arguments):
        assert_no_protobuf(self.build / program)
        return run(self.build / program, *arguments)


@pytest.fixture
def project(request, installed):
    return Project(request.node.name, installed)


def test_an_old_project_that_uses_variables_and_exports_its_library(project):
    project.write(
        """
        set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)
        set(CMAKE_CXX_FLAGS "-std=c++11 -Wall -Wextra -Wundef -Werror")
        add_subdirectory(classes)
        add_executable(app app.cc)
        target_link_libraries(app classes)
        add_executable(unrelated unrelated.cc)""",
        {
            "cmake/FindProtobuf.cmake": "message(FATAL_ERROR unwanted)",
            "classes/CMakeLists.txt": """
                project(nested CXX)
                find_package(Protobuf 3.0 REQUIRED)
                protobuf_generate_cpp(sources headers point.proto)
                add_library(classes STATIC ${sources} ${headers})
                target_include_directories(classes PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>)
                target_link_libraries(classes ${PROTOBUF_LIBRARIES})
                install(TARGETS classes EXPORT geo DESTINATION lib)
                install(EXPORT geo DESTINATION lib)
                install(FILES ${headers} DESTINATION include)""",
            "classes/point.proto": POINT,
            "app.cc": PRINT_POINT,
            "unrelated.cc": 'static_assert(__cplusplus == 201103, ""); int main() {}',
        },
    )
    prefix = project.folder / "prefix"
    assert "Warning" not in project.configure(f"-DCMAKE_INSTALL_PREFIX={prefix}")
    assert "Generating cpp" in project.make("install")
    assert project.output_of("app") == POINT_BYTES
    project.configure()
    assert "no work to do" in project.make()

    # Whoever uses the installed library needs no setting.
    user = Project("user_of_a_switched_library", None)
    user.write(
        f"""
        set(CMAKE_CXX_STANDARD 11)
        include("{prefix}/lib/geo.cmake")
        include_directories("{prefix}/include")
        add_executable(app app.cc)
        target_link_libraries(app classes)""",
        {"app.cc": PRINT_POINT},
    )
    user.configure(switch=False)
    user.make()
    assert user.output_of("app") == POINT_BYTES


def test_a_project_that_uses_targets_and_a_shared_library(project):
    project.write(
        """
        set(CMAKE_CXX_STANDARD 14)
        set(CMAKE_CXX_VISIBILITY_PRESET hidden)
        find_package(protobuf CONFIG REQUIRED)
        add_library(classes SHARED "my schemas/point.proto" "my schemas/line.proto")
        protobuf_generate(TARGET classes IMPORT_DIRS "my schemas" EXPORT_MACRO GEO_API
          PLUGIN_OPTIONS lite PROTOC_OUT_DIR ${CMAKE_BINARY_DIR}/out)
        target_compile_definitions(classes PUBLIC
          [[GEO_API=__attribute__((visibility("default")))]])
        target_include_directories(classes PUBLIC ${CMAKE_BINARY_DIR}/out)
        target_link_libraries(classes PUBLIC protobuf::libprotobuf-lite)
        add_executable(app app.cc)
        target_link_libraries(app classes)""",
        {
            "my schemas/point.proto": POINT,
            "my schemas/line.proto": LINE.format("point.proto"),
            "app.cc": PRINT_LINE,
        },
    )
    project.configure()
    project.make()
    assert project.output_of("app") == POINT_BYTES
    (project.prefix / "bin/protoc-gen-onnxlight").touch()
    assert "Generating cpp" in project.make("out/point.pb.h")


def test_a_project_that_never_calls_find_package(project):
    project.write(
        """
        find_program(PROTOC protoc)
        add_custom_command(OUTPUT point.pb.cc
          COMMAND ${PROTOC} --cpp_out . -I ${CMAKE_SOURCE_DIR} point.proto)
        include_directories(${CMAKE_BINARY_DIR})
        add_library(classes OBJECT point.pb.cc)
        add_executable(app app.cc $<TARGET_OBJECTS:classes>)
        target_link_libraries(app protobuf)""",
        {"point.proto": POINT, "app.cc": PRINT_POINT},
    )
    assert "Warning" not in project.configure()
    project.make()
    assert project.output_of("app") == POINT_BYTES


def test_each_way_to_take_it_brings_the_headers_and_cpp17(project):
    project.write(
        "set(CMAKE_CXX_STANDARD 11)\nadd_subdirectory(users)",
        {
            "users/CMakeLists.txt": """
                find_package(Protobuf REQUIRED)
                add_library(prebuilt INTERFACE IMPORTED)
                target_include_directories(prebuilt INTERFACE ${PROTOBUF_INCLUDE_DIR})
                add_library(through_imported user.cc)
                target_link_libraries(through_imported prebuilt)
                add_library(through_expression user.cc)
                target_include_directories(through_expression PRIVATE
                  $<BUILD_INTERFACE:${Protobuf_INCLUDE_DIR}>)
                add_library(by_configuration user.cc)
                target_link_libraries(by_configuration debug protobuf optimized -lprotobuf)
                add_library(later later.cc)
                target_link_libraries(later protobuf::libprotobuf)
                target_compile_features(later PRIVATE cxx_std_20)
                add_subdirectory(old)""",
            "users/old/CMakeLists.txt": """
                add_definitions(-std=c++11)
                add_library(with_definitions ../user.cc)
                target_link_libraries(with_definitions ${PROTOBUF_LIBRARY})""",
            "users/later.cc": 'static_assert(__cplusplus > 201703, "");',
            "users/user.cc": """
                #include <onnxlight/system/config.h>
                static_assert(__cplusplus == 201703, "");""",
        },
    )
    project.configure()
    project.make()


def test_import_folders_as_the_module_of_cmake_3_25_reads_them(project):
    project.write(
        """
        find_package(Protobuf REQUIRED)
        add_executable(app app.cc geo/point.proto geo/line.proto)
        protobuf_generate(TARGET app IMPORT_DIRS geo)
        target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
        target_link_libraries(app protobuf::libprotobuf)""",
        {
            "geo/point.proto": POINT,
            "geo/line.proto": LINE.format("geo/point.proto"),
            "app.cc": PRINT_LINE.replace("line.pb.h", "geo/line.pb.h"),
        },
    )
    project.configure()
    project.make()
    assert project.output_of("app") == POINT_BYTES


def test_the_generating_functions_make_the_files_that_cmakes_do(project):
    project.write(
        """
        find_package(Protobuf REQUIRED)
        set(Protobuf_IMPORT_DIRS imports)
        protobuf_generate_cpp(sources headers DESCRIPTORS sets a/line.proto b/v1.2.proto)
        protobuf_generate_python(modules a/line.proto)
        set(PROTOBUF_GENERATE_CPP_APPEND_PATH OFF)
        protobuf_generate_cpp(deep_sources deep_headers a/line.proto)
        protobuf_generate(LANGUAGE Ruby GENERATE_EXTENSIONS _pb.rb OUT_VAR ruby PROTOS top.proto)
        foreach(name sources headers sets modules deep_sources deep_headers ruby)
          list(APPEND files ${${name}})
          message("MADE ${name} ${${name}}")
        endforeach()
        add_custom_target(generate ALL DEPENDS ${files})""",
        {
            "imports/point.proto": POINT,
            "a/line.proto": LINE.format("point.proto"),
            "b/v1.2.proto": POINT,
            "top.proto": POINT,
        },
    )

    def generate(switch):
        shutil.rmtree(project.build, ignore_errors=True)
        made = re.findall("MADE .*", project.configure(switch=switch).replace("//", "/"))
        project.make()
        others = ("line.desc", "v1.2.desc", "line_pb2.py", "top_pb.rb")
        return made, [(project.build / name).read_bytes() for name in others]

    assert generate(switch=False) == generate(switch=True)
    assert "onnxlight" in (project.build / "a/line.pb.h").read_text()


def test_any_version_is_found(project):
    requests = {
        "Protobuf": "3.21.12",
        "Protobuf 2.6 MODULE": "3.21.12",
        "Protobuf 3.6.1 EXACT": "3.6.1",
        "protobuf 29.3 CONFIG": "29.3",
        "Protobuf 4...<6 NO_MODULE NO_DEFAULT_PATH PATHS /nowhere": "4",
        "Protobuf NAMES Protobuf protobuf COMPONENTS libprotobuf": "3.21.12",
    }
    show = (
        'message("GOT ${Protobuf_FOUND} ${PROTOBUF_FOUND} ${protobuf_VERSION} ${PROTOBUF_VERSION}")'
    )
    project.write("".join(f"find_package({request} REQUIRED)\n{show}\n" for request in requests))
    found = re.findall("GOT (.*)", project.configure().replace("TRUE", "1"))
    assert found == [f"1 1 {version} {version}" for version in requests.values()]


def test_a_build_that_has_found_libprotobuf_switches(project):
    project.write(
        """
        find_program(Protobuf_PROTOC_EXECUTABLE protoc)
        message("EARLY ${Protobuf_PROTOC_EXECUTABLE}")
        find_package(Protobuf REQUIRED)
        message("LATE ${Protobuf_LIBRARIES} ${Protobuf_INCLUDE_DIRS}")"""
    )
    assert "libprotobuf" in project.configure(switch=False)
    own_protoc = project.folder / "own-protoc"
    own_protoc.write_text("#!/bin/sh\necho own\n")
    own_protoc.chmod(0o755)
    output = project.configure(f"-DProtobuf_PROTOC_EXECUTABLE={own_protoc}")
    assert not re.search("LATE.*(libprotobuf|/usr/include)", output)
    assert run(re.findall("EARLY (.*)", output)[0]) == "own\n"


COUNT_NODES = """
    #include <onnx/onnx_pb.h>
    #include <onnx/onnx-operators_pb.h>
    #include <fstream>
    int main(int, char** argv) {
      std::ifstream file(argv[1], std::ios::binary);
      ONNX_NAMESPACE::ModelProto model;
      const google::protobuf::Message& message = model;
      if (!model.ParseFromIstream(&file)) return 1;
      std::cout << message.GetTypeName() << ' ' << model.graph().node_size();
    }"""


@pytest.mark.parametrize("has_protoc", [True, False])
def test_find_package_onnx(project, has_protoc):
    # Without protoc it gets the ready-made classes, whose namespace cannot be opened.
    start = "namespace onnx { class GraphProto; }" if has_protoc else ""
    project.write(
        """
        find_package(ONNX 1.12 REQUIRED)
        add_executable(app app.cc)
        target_link_libraries(app onnx onnx_proto)
        add_library(exported INTERFACE)
        target_link_libraries(exported INTERFACE ONNX::onnx_proto)
        install(TARGETS exported EXPORT all)
        install(EXPORT all DESTINATION lib)""",
        {"app.cc": start + COUNT_NODES},
    )
    project.configure(*([] if has_protoc else ["-DONNXLIGHT_PROTOC=OFF"]))
    project.make()
    nodes = len(onnx.load(RESNET).graph.node)
    assert project.output_of("app", RESNET) == f"onnx.ModelProto {nodes}"


@pytest.mark.matrix
def test_find_package_onnx_with_the_official_sources(project):
    project.write(
        """
        find_package(ONNX REQUIRED)
        add_executable(app app.cc)
        target_link_libraries(app ONNX::onnx)""",
        {
            "app.cc": """
                #include <onnx/checker.h>
                int main(int, char** argv) {
                  onnx::checker::check_model(argv[1], /*full_check=*/true);
                  try {
                    onnx::checker::check_model(onnx::ModelProto());
                  } catch (const onnx::checker::ValidationError& error) {
                    std::cout << error.what();
                  }
                }"""
        },
    )
    project.configure(f"-DONNXLIGHT_ONNX_SOURCE_DIR={SITE_PACKAGES}")
    project.make()
    assert "ir_version" in project.output_of("app", RESNET)


@pytest.mark.parametrize(
    ("lists", "settings", "status", "message"),
    [
        ("add_library(classes old.pb.cc)", [], 0, "onnxlight replaced nothing"),
        ("add_library(libprotobuf old.pb.cc)", [], 1, "cannot replace the copy"),
        (
            "find_package(Protobuf)\nprotobuf_generate_cpp(sources headers point.proto)",
            ["-DONNXLIGHT_PROTOC=OFF"],
            1,
            "needs protoc. Install it",
        ),
    ],
    ids=["copied sources", "copied project", "no protoc"],
)
def test_what_cannot_be_switched_is_named(project, lists, settings, status, message):
    project.write(lists, {"old.pb.cc": ""})
    assert message in " ".join(project.configure(*settings, status=status).split())
