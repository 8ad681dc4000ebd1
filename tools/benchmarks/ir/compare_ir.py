"""Compare the IR with Python's onnx_ir, and the passes with onnxruntime's basic level."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from make_workloads import write_workload  # noqa: E402
from sampling import Table, compare, empty, number, peak_anonymous_mib  # noqa: E402

PEERS = [sys.executable, str(HERE / "sample_peers.py")]


def workload(args: argparse.Namespace, name: str, scale: int = 1) -> str:
    """Return the path of a workload, which is made if it is missing."""
    folder: Path = args.workloads / (f"x{scale}" if scale != 1 else "")
    if not (folder / f"{name}.onnx").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_workload(name, folder, scale)
    return str(folder / f"{name}.onnx")


def round_trip(args: argparse.Namespace, scratch: Path) -> None:
    """Load into the IR and write back."""
    table = Table()
    ours = [str(args.build / "bin/sample_ir"), "round_trip"]
    graph = workload(args, "graph")
    commands = {
        "ours": [*ours, graph, "1"],
        "tenfold": [*ours, workload(args, "graph", 10), "1"],
        "peer": [*PEERS, "round_trip", graph, "1"],
    }
    times = {name: result.ms for name, result in compare(commands, args.rounds, scratch).items()}
    table.faster("`graph` into the IR and back", times["ours"], "onnx_ir", times["peer"], 20)
    table.within(
        "the same at ten times the size", times["tenfold"], ("`graph`", times["ours"]), "ms", 12
    )
    peak = peak_anonymous_mib([*ours, workload(args, "huge"), "1", str(scratch / "huge.onnx")])
    table.under("`huge` into the IR and back, anonymous memory", peak, "MiB", 64)


def count_nodes(nodes: Iterable[onnx.NodeProto]) -> int:
    """Count those of subgraphs too."""
    return sum(1 + sum(count_nodes(a.g.node) for a in node.attribute) for node in nodes)


def nodes_in(path: Path) -> int:
    """Count the nodes of a model, with those of its functions."""
    model = onnx.load(path, load_external_data=False)
    return count_nodes(model.graph.node) + sum(count_nodes(f.node) for f in model.functions)


def optimize(args: argparse.Namespace, scratch: Path) -> None:
    """Load, optimize and write."""
    from huggingface_hub import hf_hub_download

    models = {"MiniLM": Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))}
    for path in sorted(HERE.parents[2].glob("tests/models/*/model.onnx")):
        models[f"`{path.parent.name}`"] = path
    print("| model | nodes | after `--optimize` | ms | after onnxruntime's basic level | ms |")
    print("|---|---|---|---|---|---|")
    for name, path in models.items():
        cells = [name, str(nodes_in(path))]
        for program in ([str(args.build / "bin/sample_ir")], PEERS):
            command = [*program, "optimize", str(path), "1"]
            empty(scratch)
            output = scratch / "out.onnx"
            if subprocess.run([*command, output], capture_output=True, check=False).returncode:
                cells += ["fails", ""]
                continue
            cells.append(str(nodes_in(output)))
            cells.append(number(compare({name: command}, args.rounds, scratch)[name].ms))
        print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    """Print a table for each group."""
    groups = {group.__name__: group for group in (round_trip, optimize)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("workloads", type=Path, help="where the workloads are kept")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    args = parser.parse_args()
    args.workloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.workloads) as scratch:
        for name in args.only:
            groups[name](args, Path(scratch))
            print()


if __name__ == "__main__":
    main()
