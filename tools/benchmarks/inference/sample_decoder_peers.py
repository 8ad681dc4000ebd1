"""What sample_decoder.cc does, where WORK is "onnxruntime" or "llama.cpp".

Only the call that runs a step is timed, so Python's time is not charged to the peer.
"""

import ctypes
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

MOST_CONTEXT = 1024


class Onnxruntime:
    """As onnxruntime-genai drives it: past and present share a buffer of the greatest length."""

    def __init__(self, folder: Path, threads: int) -> None:
        """Load the model with all optimizations, and bind its caches."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self.binding = self.session.io_binding()
        first, *presents = self.session.get_outputs()
        self.newest = np.empty((1, 1, first.shape[2]), np.float32)
        self.binding.bind_ortvalue_output("logits", self.borrow(self.newest))
        self.caches = []
        for past, present in zip(self.session.get_inputs()[2:], presents, strict=True):
            cache = np.full((1, past.shape[1], MOST_CONTEXT, past.shape[3]), 0.5, np.float32)
            self.caches.append(self.borrow(cache))
            self.binding.bind_ortvalue_input(past.name, self.caches[-1])
            self.binding.bind_ortvalue_output(present.name, self.caches[-1])

    @staticmethod
    def borrow(array: NDArray[Any]) -> object:
        """Return a value in the array's memory."""
        return onnxruntime.OrtValue.ortvalue_from_numpy(array)

    def prepare(self, past: int, count: int) -> Callable[[], object]:
        """Return the call that runs these tokens."""
        self.binding.bind_cpu_input("input_ids", np.arange(past, past + count)[None])
        self.binding.bind_cpu_input("attention_mask", np.ones((1, past + count), np.int64))
        return lambda: self.session.run_with_iobinding(self.binding)

    def logits(self) -> NDArray[Any]:
        """Return those of the last token."""
        return self.newest


class LlamaCpp:
    """With its defaults: repacked weights, flash attention and a float16 cache."""

    def __init__(self, folder: Path, threads: int) -> None:
        """Load the model."""
        self.api = api = importlib.import_module("llama_cpp")
        importlib.import_module("llama_cpp._logger").set_verbose(False)
        api.llama_backend_init()
        path = os.fsencode(folder / "model.gguf")
        model = api.llama_model_load_from_file(path, api.llama_model_default_params())
        self.vocabulary = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model))
        options = api.llama_context_default_params()
        options.n_ctx = MOST_CONTEXT
        self.context = api.llama_init_from_model(model, options)
        self.threads = threads
        self.length = 0

    def decode(self, tokens: ctypes.Array[ctypes.c_int32]) -> None:
        """Append the tokens to the context."""
        if self.api.llama_decode(self.context, self.api.llama_batch_get_one(tokens, len(tokens))):
            sys.exit("llama.cpp failed to decode")
        self.length += len(tokens)

    @staticmethod
    def tokens(first: int, end: int) -> ctypes.Array[ctypes.c_int32]:
        """Return the tokens for these positions."""
        return (ctypes.c_int32 * (end - first))(*range(first, end))

    def prepare(self, past: int, count: int) -> Callable[[], object]:
        """Cut the context, or fill it on all cores, and return the call that runs these tokens."""
        if self.length > past:
            self.api.llama_memory_seq_rm(self.api.llama_get_memory(self.context), 0, past, -1)
            self.length = past
        elif self.length < past:
            self.api.llama_set_n_threads(self.context, self.threads, len(os.sched_getaffinity(0)))
            self.decode(self.tokens(self.length, past))
        self.api.llama_set_n_threads(self.context, self.threads, self.threads)
        tokens = self.tokens(past, past + count)
        return lambda: self.decode(tokens)

    def logits(self) -> NDArray[Any]:
        """Return those of the last token."""
        values = self.api.llama_get_logits_ith(self.context, -1)
        return np.ctypeslib.as_array(values, (self.vocabulary,))


def main() -> None:
    """Answer each line of the input."""
    work, folder, threads, output = sys.argv[1:]
    engine = (LlamaCpp if work == "llama.cpp" else Onnxruntime)(Path(folder), int(threads))
    for line in sys.stdin:
        past, count, steps = map(int, line.split())
        times = []
        for step in range(steps):
            run = engine.prepare(past + step * count, count)
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        engine.logits().tofile(output)
        print(statistics.median(times) * 1000, flush=True)


if __name__ == "__main__":
    main()
