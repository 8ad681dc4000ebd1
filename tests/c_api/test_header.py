"""Our declarations of the C API are those of onnxruntime's own header and library."""

import re

import pytest

import make_c_api_header
from c_table import LAYER, SLOTS, Table
from harness import ROOT, run
from real_onnxruntime import REAL_LIBRARY, headers


@pytest.fixture(scope="module")
def header():
    return make_c_api_header.Header(headers() / "onnxruntime_c_api.h")


def test_the_script_wrote_them(header):
    if f"from version {header.version} " not in (LAYER / "generated/slots.inc").read_text():
        pytest.skip("this header is older than the one that the script was given")
    files = make_c_api_header.files_of(header)
    assert files == {path.name: path.read_text() for path in (LAYER / "generated").iterdir()}


def test_the_compiler_finds_each_slot_and_type_the_same(header, tmp_path):
    """The script only tells which names an older header has."""
    checks = []
    for result, name, parameters in SLOTS[: len(header.slots("OrtApi"))]:
        checks += [f"offsetof(OrtApi, {name}) == offsetof(ours::OrtApi, {name})"]
        # The conversion may only drop a noexcept.
        checks += [f"std::is_convertible_v<decltype(OrtApi::{name}), {result} (*)({parameters})>"]
    types = (LAYER / "generated/types.inc").read_text()
    real_text = (headers() / "onnxruntime_c_api.h").read_text()
    for name in re.findall(r"^  (\w+)(?: = .*)?,$", types, re.M):
        if re.search(rf"\b{name}\b", real_text):
            checks += [f"int{{{name}}} == int{{ours::{name}}}"]
    for name, text in re.findall(r"^using (\w+) = (.*);", types, re.M):
        if name in header.callbacks:
            checks += [f"std::is_same_v<{name}, {text}>"]
    for struct, body in re.findall(r"^struct (\w+) \{\n(.*?)^\}", types, re.M | re.S):
        for member in body.splitlines()[: len(header.structs.get(struct, []))]:
            name = re.findall(r"(\w+)(?:\)\(|;)", member)[0]
            own_type = re.sub(rf"\b{name}\b(?=\)\(|;)", "", member).rstrip(";")
            checks += [f"offsetof({struct}, {name}) == offsetof(ours::{struct}, {name})"]
            checks += [f"std::is_convertible_v<decltype({struct}::{name}), {own_type}>"]
    assert len(checks) > 650
    lines = ["#include <onnxruntime_c_api.h>", "#include <cstddef>", "#include <type_traits>"]
    lines += ["namespace ours {", '#include "generated/types.inc"', "struct OrtApi {"]
    lines += [f"{result} (*{name})({parameters});" for result, name, parameters in SLOTS]
    lines += ["};", "}", *(f"static_assert({check});" for check in checks)]
    (tmp_path / "same.cc").write_text("\n".join(lines))
    run("g++", "-std=c++17", "-fsyntax-only", f"-I{headers()}", f"-I{LAYER}", tmp_path / "same.cc")


def test_the_table_is_as_long_as_the_newest_librarys():
    """Its table is followed by padding."""
    real = Table(REAL_LIBRARY)
    assert all(real.slots[: len(SLOTS)])
    assert real.slots[len(SLOTS)] is None
    version = REAL_LIBRARY.name.removeprefix("libonnxruntime.so.")
    assert version in (ROOT / "runtime/onnxlight/workbench/hosted/settings.h").read_text()
