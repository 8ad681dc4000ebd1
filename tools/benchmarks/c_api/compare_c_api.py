"""Measure our library of onnxruntime's C API against the real one, with one program for both."""

import subprocess

import onnx
from onnx import parser

from bench import Bench
from inference.compare_inference import PEER, PEER_LIBRARY

MODEL = (
    """<ir_version: 10, opset_import: ["" : 21]> g (float[1] x) => (float[1] y) { y = Add(x, x) }"""
)


def c_api(bench: Bench) -> None:
    """Measure a call and the start on a model of one node, and the library's size."""
    library = bench.build / "lib/onnxlight/onnxruntime/libonnxruntime.so"
    model, table = bench.folder / "one_node.onnx", bench.table
    onnx.save(parser.parse_model(MODEL), model)
    for threads in bench.threads:
        results = bench.run(
            {
                name: [str(bench.build / "bin/sample_c_api"), str(path), str(model), str(threads)]
                for name, path in (("ours", library), (PEER, PEER_LIBRARY))
            }
        )
        ours, peer = results["ours"], results[PEER]
        table.faster(
            f"C API, one node, threads: {threads}: a million calls",
            ours.warm_ms,
            PEER,
            peer.warm_ms,
            1,
        )
        table.faster("from loading the library to the first result", ours.ms, PEER, peer.ms, None)
    stripped = bench.scratch / "stripped.so"
    subprocess.run(["strip", "-o", stripped, library], check=True)
    against = f"{PEER} {PEER_LIBRARY.stat().st_size / 1e6:.1f} MB"
    table.under(
        "the library on the system's dependencies, stripped",
        stripped.stat().st_size / 1e6,
        "MB",
        8,
        against,
    )
