import shutil
import sys

import pytest

from harness import BUILD, download, run

sys.path.insert(0, str(BUILD / "python"))  # The Python package, as this build has assembled it.


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep a file's tests in one process, and all that share the installed archive in another."""
    for item in items:
        shares_archive = "installed" in item.fixturenames or item.path.parent.name == "packaging"
        item.add_marker(pytest.mark.xdist_group("installed" if shares_archive else item.path.stem))


@pytest.fixture(scope="session")
def minilm():
    return download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")


@pytest.fixture(scope="session")
def silero_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("silero")
    run(sys.executable, "-m", "pip", "download", "--no-deps", "silero-vad==6.3", "-d", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def installed():
    """The binary archive, unpacked. Its place is fixed, which lets the compiler cache work."""
    work = BUILD / "unpacked"
    shutil.rmtree(work, ignore_errors=True)
    run("cpack", "-G", "TGZ", "-B", work, cwd=BUILD)
    (work / "prefix").mkdir()
    run("tar", "-xf", *work.glob("*.tar.gz"), "-C", work / "prefix", "--strip-components=1")
    return work / "prefix"


@pytest.fixture(scope="session")
def huge(tmp_path_factory):
    """A model with 3 GiB of external weights. Most of its data file is a hole."""
    import onnx

    from make_workloads import add_nodes, new_model

    folder = tmp_path_factory.mktemp("huge")
    model = new_model("huge")
    add_nodes(model.graph, 1)
    size = 2**30
    with (folder / "data").open("wb") as file:
        for index in range(3):
            tensor = model.graph.initializer.add(name=f"w{index}", dims=[size // 4], data_type=1)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            tensor.external_data.add(key="location", value="data")
            tensor.external_data.add(key="offset", value=str(index * size))
            file.seek((index + 1) * size - 4)
            file.write(bytes([index + 1] * 4))
    (folder / "huge.onnx").write_bytes(model.SerializeToString())
    yield folder / "huge.onnx"
    shutil.rmtree(folder)
