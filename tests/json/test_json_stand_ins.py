"""A program that uses JSON and the well-known types, on libprotobuf and in both plugin modes."""

import re

import pytest

from harness import BUILD, INCLUDES, ROOT, RUNTIME, assert_no_protobuf, compile_program, protoc, run

STAND_INS = f"-I{BUILD}/include/onnxlight/protobuf_stand_ins"
SCHEMA = """
syntax = "proto3";

package events;

import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";

message Event {
  google.protobuf.Timestamp start_time = 1;
  google.protobuf.Struct labels = 2;
  repeated google.protobuf.Any details = 3;
  int64 count = 4;
}
"""
PROGRAM = r"""
#include <google/protobuf/any.pb.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/time_util.h>
#include <google/protobuf/wrappers.pb.h>

#include <iostream>

#include EVENTS_HEADER

namespace util = google::protobuf::util;

int main() {
  events::Event event;
  *event.mutable_start_time() = util::TimeUtil::SecondsToTimestamp(951782400);
  *event.mutable_start_time() += util::TimeUtil::MillisecondsToDuration(1500);
  (*event.mutable_labels()->mutable_fields())["none"].set_null_value(google::protobuf::NULL_VALUE);
  google::protobuf::Int64Value number;
  number.set_value(-7);
  event.add_details()->PackFrom(number);
  const events::Event inner = event;
  event.add_details()->PackFrom(inner);

  util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string text;
  if (!util::MessageToJsonString(event, &text, options).ok()) return 1;
  events::Event read;
  const auto status = util::JsonStringToMessage(text, &read, util::JsonParseOptions());
  const google::protobuf::Any& detail = read.details(0);
  number.Clear();
  std::cout << text << status.ToString() << detail.Is<google::protobuf::Int64Value>()
            << detail.Is<events::Event>() << detail.UnpackTo(&number) << number.value()
            << read.start_time() << util::JsonStringToMessage("{\"no\": 1}", &read).ok() << '\n';
}
"""


def write_sources(folder):
    (folder / "events.proto").write_text(SCHEMA)
    (folder / "main.cc").write_text(PROGRAM)


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libprotobuf")
    write_sources(folder)
    protoc("--cpp_out=.", "events.proto", cwd=folder)
    # One file, so that libprotobuf's headers are compiled once.
    run("g++", '-DEVENTS_HEADER="events.pb.cc"', "main.cc", "-lprotobuf", "-o", "main", cwd=folder)
    return run(folder / "main")


@pytest.mark.parametrize(("option", "stem"), [("", "events.onnxlight"), ("cpp_out", "events.pb")])
def test_it_prints_what_libprotobuf_does(option, stem, expected, tmp_path):
    write_sources(tmp_path)
    protoc("--onnxlight_out=.", f"--onnxlight_opt={option}", "events.proto", cwd=tmp_path)
    flags = [f"-I{tmp_path}", STAND_INS]
    flags += [f'-DEVENTS_HEADER="{stem}.h"', "-fno-exceptions", "-fno-rtti"]
    sources = [tmp_path / "main.cc", tmp_path / f"{stem}.cc"]
    program = compile_program(sources, tmp_path / "main", *flags)
    assert "2000-02-29T00:00:01.500Z" in expected
    assert run(program) == expected
    assert_no_protobuf(program)


def test_the_status_serves_code_for_abseil_and_for_protobuf_21(tmp_path):
    (tmp_path / "main.cc").write_text("""
#include <absl/status/status.h>
#include <google/protobuf/empty.pb.h>
#include <google/protobuf/json/json.h>

int main() {
  google::protobuf::Empty empty;
  const auto status = google::protobuf::json::JsonStringToMessage("1", &empty);
  const absl::Status converted = status;
  std::cout << (status.code() == absl::StatusCode::kInvalidArgument)
            << (status.code() != google::protobuf::util::status_internal::StatusCode::kOk)
            << (status.message().ToString() == converted.message()) << converted;
}
""")
    libraries = [RUNTIME, *run("pkg-config", "--libs", "absl_status").split()]
    program = compile_program(
        [tmp_path / "main.cc"], tmp_path / "main", STAND_INS, libraries=libraries
    )
    assert run(program) == "111INVALID_ARGUMENT: 1:1: expected an object, found 1"


def test_a_program_that_calls_no_json_links_none(tmp_path):
    source = ROOT / "tools/benchmarks/footprint_program.cc"
    flags = ["-std=c++20", "-DWITH_ONNXLIGHT", *INCLUDES, f"-I{BUILD}/include"]
    libraries = [BUILD / "schemas/libonnxlight_onnx.a", RUNTIME]
    run("g++", *flags, source, *libraries, "-pthread", "-o", tmp_path / "main")
    symbols = run("nm", "-C", tmp_path / "main")
    assert "ModelProto" in symbols and "::json_format::" in run("nm", "-C", RUNTIME)
    assert not re.search("::(json_format|well_known|pb)::", symbols)
