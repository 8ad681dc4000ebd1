"""A session_server with limits, which takes messages as they are and tells only how a run ended."""

import os
import struct
import subprocess

from harness import BUILD

CPU_SECONDS = 3
# A kernel that takes more than this beside the context's tensors has escaped the memory limit.
ASAN_OPTIONS = "max_allocation_size_mb=128:hard_rss_limit_mb=2048:quarantine_size_mb=32"


class Crash(Exception):
    """The process ended within a run."""


class Server:
    def __init__(self, backend, log, memory_limit):
        self.command = [
            BUILD / "bin/session_server",
            backend,
            "1",
            str(memory_limit),
            str(CPU_SECONDS),
        ]
        self.log = log
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"ASAN_OPTIONS": ASAN_OPTIONS},
            )

    def stop(self):
        """Return what went wrong in the process, such as a leak, or nothing."""
        self.process.communicate()
        status = self.process.returncode
        return f"status {status}\n{self.log.read_text(errors='replace')[:2000]}" if status else ""

    def receive(self):
        head = self.process.stdout.read(8)
        return self.process.stdout.read(struct.unpack("<Q", head)[0]) if head else None

    def error_of(self, model, feeds):
        """Return the session's error, or "". If the process ends, start anew and raise Crash."""
        for message in (model.SerializeToString(), feeds.SerializeToString()):
            self.process.stdin.write(struct.pack("<Q", len(message)) + message)
        self.process.stdin.flush()
        error = self.receive()
        if self.receive() is None:
            fault = self.stop()
            self.start()
            raise Crash(fault)
        return error.decode(errors="replace")
