"""What the groups of one run share."""

import argparse
import sys
from pathlib import Path

from make_workloads import write_workload
from sampling import Result, Table, compare


class Bench:
    """The programs and files of one run."""

    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        """Keep the arguments, and start the table."""
        self.build: Path = args.build
        self.new_build: Path | None = args.new_protobuf_build
        self.folder: Path = args.workloads
        self.rounds: int = args.rounds
        self.cold_rounds: int = args.cold_rounds
        self.models: list[str] = args.models
        self.threads: list[int] = args.threads
        self.scratch = scratch
        self.table = Table()

    def workload(self, name: str, scale: float = 1) -> Path:
        """Return the model of a workload, which is made on first use."""
        folder = self.folder / f"scale-{scale}"
        if not (folder / f"{name}.onnx").exists():
            print(f"making {name} at scale {scale}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            write_workload(name, folder, scale)
        return folder / f"{name}.onnx"

    def run(self, commands: dict[str, list[str]]) -> dict[str, Result]:
        """Measure the commands against each other."""
        return compare(commands, self.rounds, self.scratch)
