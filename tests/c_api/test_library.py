"""What our library does where onnxruntime's is no guide: its exports, its gaps and its refusals."""

import ctypes
import queue
import re
import shutil
import threading

import numpy as np
import pytest

import make_c_api_page
from c_table import LAYER, POINTER, SLOTS, StatusError, Table, function_at
from harness import RESNET, ROOT, code_blocks, run
from real_onnxruntime import OUR_FOLDER, OUR_LIBRARY, REAL_LIBRARY, headers

INVALID_ARGUMENT, NOT_IMPLEMENTED, FLOAT = 2, 9, 1
GROUPS = make_c_api_page.groups()
KEPT_CALLBACKS = []  # Nothing tells when the library's thread has left one.


@pytest.fixture(scope="module")
def api():
    return Table(OUR_LIBRARY)


@pytest.fixture
def env(api):
    made = api.get("CreateEnv", 2, b"test")
    yield made
    api.call("ReleaseEnv", made)


def refusal(call, *words):
    with pytest.raises(StatusError) as caught:
        call(*words)
    return caught.value.code, str(caught.value)


def exports(library):
    return set(re.findall(r" [^A\s] (\w+)", run("nm", "-D", "--defined-only", library)))


def test_it_exports_what_onnxruntime_does_and_needs_none_of_our_libraries():
    assert exports(OUR_LIBRARY) == exports(REAL_LIBRARY)
    dynamic = run("readelf", "-d", OUR_LIBRARY)
    assert "soname: [libonnxruntime.so.1]" in dynamic
    assert not re.search(r"NEEDED.*(onnxlight|proto)", dynamic)


@pytest.mark.parametrize("release", ["1.14.1", "1.18.1", "1.24.4", "1.32.0"])
def test_a_program_that_was_linked_to_a_release_starts_in_silence(release, tmp_path):
    soname = f"libonnxruntime.so.{release if release < '1.19' else 1}"
    (tmp_path / "versions").write_text(f"VERS_{release} {{ global: OrtGetApiBase; }};")
    stand_in = ["-shared", f"-Wl,-soname,{soname},--version-script,versions", "-o", "linked.so"]
    run("gcc", *stand_in, "-xc", "-", input="void OrtGetApiBase(void) {}", cwd=tmp_path)
    program = """int puts(const char*); const char* (**OrtGetApiBase(void))(void);
        int main(void) { puts(OrtGetApiBase()[1]()); }"""
    run("gcc", "linked.so", "-xc", "-", "-Wl,--no-as-needed,linked.so", input=program, cwd=tmp_path)
    assert f"VERS_{release}" in run("readelf", "-V", tmp_path / "a.out")
    assert run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": OUR_LIBRARY.parent}) == "1.32.0\n"


@pytest.mark.parametrize(
    ("version", "expected"), [(14, b"forward\0"), (22, b"forward\0"), (23, b"for"), (32, b"for")]
)
def test_a_string_attribute_is_as_in_the_clients_version(version, expected):
    """These are the results of onnxruntime 1.22.1 and 1.23.0."""
    api, string = Table(OUR_LIBRARY, version), 5
    attribute = api.get("CreateOpAttr", b"direction", b"forward", 3, string)
    buffer = ctypes.create_string_buffer(b"x" * 16)
    size = api.get("ReadOpAttr", attribute, string, buffer, 16)
    assert buffer.raw[:size] == expected
    api.call("ReleaseOpAttr", attribute)


def test_the_page_lists_what_the_code_serves():
    assert make_c_api_page.listing() in (ROOT / "docs/c-api.md").read_text()
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(
        name for _, name, _ in SLOTS
    )


def test_each_lacking_entry_says_so(api, capfd):
    assert all(api.slots[: len(SLOTS)])
    lacking = [slot for slot in SLOTS if slot[1] in GROUPS["lacking"]]
    assert len(lacking) > 100
    for result, name, _ in lacking:
        answer = api.call(name, *[8] * 12)
        if result == "OrtStatus*":
            assert refusal(api.check, answer) == (
                NOT_IMPLEMENTED,
                f"{name} is not implemented in onnxlight",
            )
        else:
            assert f"{name} is not implemented" in capfd.readouterr().err


def test_each_entry_of_the_other_tables_says_so(api, capfd):
    text = (LAYER / "generated/other_tables.inc").read_text()
    for table in ("ModelEditorApi", "CompileApi", "EpApi", "InteropApi"):
        slots = ctypes.cast(api.call(f"Get{table}"), ctypes.POINTER(POINTER))
        entries = re.findall(rf"\(Ort{table}, (\w+), (\w+)\)", text)
        for place, (name, has_status) in enumerate([*entries, (f"Ort{table}", "true")]):
            answer = function_at(slots[place])()
            said = refusal(api.check, answer)[1] if has_status == "true" else capfd.readouterr().err
            assert f"{name} is not implemented" in said


def test_no_served_entry_follows_a_null_pointer(api, env):
    """onnxruntime's would crash."""
    for result, name, _ in SLOTS:
        if name in GROUPS["served"]:
            answer = api.call(name, *[None] * 12)
            if result == "OrtStatus*" and answer and name != "CreateStatus":
                assert refusal(api.check, answer)[0] != NOT_IMPLEMENTED, name
    assert refusal(api.get, "SessionGetInputCount", None) == (
        INVALID_ARGUMENT,
        "SessionGetInputCount: an argument is null",
    )


def test_the_entries_that_no_header_of_the_tests_has(api):
    for table in (api, Table(REAL_LIBRARY)):
        options = table.get("CreateSessionOptions")
        read = ("GetMemPatternEnabled", "GetSessionExecutionMode")
        assert [table.get(name, options) for name in read] == [1, 0]
        table.do("DisableMemPattern", options)
        table.do("SetSessionExecutionMode", options, 1)
        assert [table.get(name, options) for name in read] == [0, 1]
        table.call("ReleaseSessionOptions", options)


def test_other_providers_fail_as_in_onnxruntime(api):
    zeros = ctypes.create_string_buffer(256)
    real = Table(REAL_LIBRARY)
    options = {table: table.get("CreateSessionOptions") for table in (api, real)}
    # That one reads its options first, which neither library can make.
    names = set(GROUPS["providers"]) - {"SessionOptionsAppendExecutionProvider_CUDA_V2"}
    for result, name, parameters in SLOTS:
        if name in names and result == "OrtStatus*":
            takes_options = parameters.startswith("OrtSessionOptions")
            ours, theirs = (
                refusal(table.do, name, made if takes_options else zeros, zeros, zeros, None)[0]
                for table, made in options.items()
            )
            assert ours == theirs, name


def test_a_callback_may_release_its_session(api, env):
    options = api.get("CreateSessionOptions")
    api.do("SetIntraOpNumThreads", options, 2)
    session = api.get("CreateSession", env, bytes(RESNET), options)
    api.call("ReleaseSessionOptions", options)
    messages, has_returned = queue.Queue(), threading.Event()

    @ctypes.CFUNCTYPE(None, POINTER, POINTER, ctypes.c_size_t, POINTER)
    def callback(_parameter, _outputs, _count, status):
        has_returned.wait()
        api.call("ReleaseSession", session)
        messages.put(refusal(api.check, status)[1])

    name, output = ctypes.c_char_p(b"logits"), POINTER()
    outputs = (ctypes.byref(name), 1, ctypes.byref(output))
    api.do("RunAsync", session, None, None, None, 0, *outputs, callback, None)
    has_returned.set()
    assert messages.get(timeout=60).startswith("missing input")
    KEPT_CALLBACKS.append(callback)


def open_with(api, env, key, value):
    options = api.get("CreateSessionOptions")
    api.do("AddSessionConfigEntry", options, key.encode(), value.encode())
    try:
        api.call("ReleaseSession", api.get("CreateSession", env, bytes(RESNET), options))
    finally:
        api.call("ReleaseSessionOptions", options)


@pytest.mark.parametrize(("key", "harmless"), make_c_api_page.refused_keys().items())
def test_a_config_entry_that_would_change_results_is_refused(api, env, key, harmless):
    open_with(api, env, key, harmless)
    code, message = refusal(open_with, api, env, key, "1")
    assert code == NOT_IMPLEMENTED
    assert key in message


def test_the_precision_is_checked(api, env):
    open_with(api, env, "onnxlight.precision", "bf16")
    assert refusal(open_with, api, env, "onnxlight.precision", "half")[0] == INVALID_ARGUMENT


def test_memory_that_cannot_be_used_is_refused(api, env):
    image = np.zeros(3 * 32 * 32 + 1, np.float32)
    shape = np.array([1, 3, 32, 32])

    def tensor(device, offset):
        memory = api.get("CreateMemoryInfo", device, 0, 0, 0)
        address = image.ctypes.data + offset
        return api.get(
            "CreateTensorWithDataAsOrtValue",
            memory,
            address,
            image.nbytes,
            shape.ctypes.data,
            4,
            FLOAT,
        )

    assert "not aligned" in refusal(tensor, b"Cpu", 1)[1]
    session = api.get("CreateSession", env, bytes(RESNET), None)
    allocator = api.get("GetAllocatorWithDefaultOptions")
    name = ctypes.string_at(api.get("SessionGetInputName", session, 0, allocator))
    assert api.run(session, name, tensor(b"Cpu", 4), b"logits")
    assert "is on GPU 0" in refusal(api.run, session, name, tensor(b"Cuda", 0), b"logits")[1]
    api.call("ReleaseSession", session)


@pytest.mark.parametrize("target", ["c_api", "c_api_shared"])
def test_the_example_on_the_installed_library(target, installed, tmp_path):
    (tmp_path / "main.c").write_text(code_blocks("docs/c-api.md", "c")[0])
    (tmp_path / "CMakeLists.txt").write_text(f"""cmake_minimum_required(VERSION 3.22)
        project(user C CXX)
        find_package(onnxlight CONFIG REQUIRED)
        add_executable(app main.c)
        target_include_directories(app PRIVATE {headers()})
        target_link_libraries(app PRIVATE onnxlight::{target})""")
    run("cmake", "-GNinja", "-Bbuild", f"-DCMAKE_PREFIX_PATH={installed}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert "model.onnx: there is no such file" in run("build/app", cwd=tmp_path, status=1)
    shutil.copy(RESNET, tmp_path)
    assert re.fullmatch(r"onnxlight .*\ninputs: 1\n", run("build/app", cwd=tmp_path))
    stand_ins = list(installed.rglob("libonnxruntime*"))
    assert {path.parent.parts[-2:] for path in stand_ins} == {("onnxlight", "onnxruntime")}
    assert {path.name for path in stand_ins if path.exists()} == {
        path.name for path in OUR_FOLDER.iterdir()
    }
