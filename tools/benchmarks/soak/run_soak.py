"""Serve a model on 8 threads while it is saved and reloaded 1,000 times."""

import json
import subprocess

from bench import Bench

RELOADS = 1000


def soak(bench: Bench) -> None:
    """Count the wrong answers, and measure how far the resident memory grows once it is warm."""
    command = [f"{bench.build}/bin/sample_soak", f"{bench.scratch}/soak.onnx", str(RELOADS)]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    work = f"{RELOADS:,} saves and reloads under 8 threads: mixed answers of {result['answers']:,}"
    bench.table.under(work, result["wrong"], "", 0)
    growth = result["late_mb"] - result["early_mb"]
    note = f"{result['early_mb']:.0f} MB in the second fifth"
    bench.table.under("the same, growth of the mean resident memory", growth, "MB", 5, note)
