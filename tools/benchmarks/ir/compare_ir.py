"""Compare the IR with Python's onnx_ir, and the passes with onnxruntime's basic level."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import onnx
from huggingface_hub import hf_hub_download

from bench import Bench
from sampling import empty, number, peak_anonymous_mib

HERE = Path(__file__).resolve().parent
PEERS = [sys.executable, str(HERE / "sample_peers.py")]


def on_large_graphs(bench: Bench, work: str, what: str, peer: str, by: float) -> None:
    """Print the speed of some work on `graph`, how it grows, and its memory on `huge`."""
    table = bench.table
    ours = [str(bench.build / "bin/sample_ir"), work]
    graph = str(bench.workload("graph"))
    commands = {
        "ours": [*ours, graph, "1"],
        "tenfold": [*ours, str(bench.workload("graph", 10)), "1"],
        "peer": [*PEERS, work, graph, "1"],
    }
    times = {name: result.ms for name, result in bench.run(commands).items()}
    table.faster(f"`graph` {what}", times["ours"], peer, times["peer"], by)
    table.within(
        "at ten times the size", times["tenfold"], ("linear", times["ours"] * 10), "ms", 1.2
    )
    huge = [*ours, str(bench.workload("huge")), "1", str(bench.scratch / "huge.onnx")]
    table.under(f"`huge` {what}, anonymous memory", peak_anonymous_mib(huge), "MiB", 64)


def ir(bench: Bench) -> None:
    """Load into the IR and write back."""
    on_large_graphs(bench, "round_trip", "into the IR and back", "onnx_ir", 20)


def shapes(bench: Bench) -> None:
    """Infer and declare the shapes of a loaded model, and the same from file to file."""
    on_large_graphs(bench, "infer_loaded", "inferred", "onnx", 3)
    work = ["infer", str(bench.workload("graph")), "1"]
    times = bench.run({"ours": [str(bench.build / "bin/sample_ir"), *work], "peer": PEERS + work})
    what = "`graph` loaded, inferred and written"
    bench.table.faster(what, times["ours"].ms, "onnx", times["peer"].ms, None)


def count_nodes(nodes: Iterable[onnx.NodeProto]) -> int:
    """Count those of subgraphs too."""
    return sum(1 + sum(count_nodes(a.g.node) for a in node.attribute) for node in nodes)


def nodes_in(path: Path) -> int:
    """Count the nodes of a model, with those of its functions."""
    model = onnx.load(path, load_external_data=False)
    return count_nodes(model.graph.node) + sum(count_nodes(f.node) for f in model.functions)


def optimize(bench: Bench) -> None:
    """Load, optimize and write. It prints a table of its own."""
    models = {"MiniLM": Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))}
    for path in sorted(HERE.parents[2].glob("tests/models/*/model.onnx")):
        models[f"`{path.parent.name}`"] = path
    print("\n| model | nodes | after `--optimize` | ms | after onnxruntime's basic level | ms |")
    print("|---|---|---|---|---|---|")
    for name, path in models.items():
        cells = [name, str(nodes_in(path))]
        for program in ([str(bench.build / "bin/sample_ir")], PEERS):
            command = [*program, "optimize", str(path), "1"]
            empty(bench.scratch)
            output = bench.scratch / "out.onnx"
            if subprocess.run([*command, output], capture_output=True, check=False).returncode:
                cells += ["fails", ""]
                continue
            cells.append(str(nodes_in(output)))
            cells.append(number(bench.run({name: command})[name].ms))
        print("| " + " | ".join(cells) + " |", flush=True)
