"""A mutated model gives a result or a clean error: no crash, sanitizer report or hang.

It is meant for the sanitizers' build, which ONNXLIGHT_BUILD=build/asan chooses.
ONNXLIGHT_MUTATION_SEED and ONNXLIGHT_MUTANTS (for each operator) choose another or a longer run.
"""

import copy
import os
import random
import re
from collections import Counter

import onnx
import pytest

from examples import examples_by_operator
from mutations import Mutator, graphs_in
from raw_server import Crash, Server

SEED = os.environ.get("ONNXLIGHT_MUTATION_SEED", "0")
MUTANTS = int(os.environ.get("ONNXLIGHT_MUTANTS", "60"))
MUTANTS_OF_AN_EXAMPLE = 12
LARGEST_EXAMPLE = 60_000
MEMORY_LIMIT = 2**20
# An exception of the standard library tells a user nothing.
UNCLEAN = re.compile(r"std::|vector::|basic_string|bad[_ ](alloc|optional|function)|::at\b")


def outcome_of(server, model, feeds):
    """Return "result", "error" or a description of the fault."""
    try:
        text = server.error_of(model, feeds)
    except Crash as crash:
        return str(crash)
    is_late = "was cancelled" in text and not may_run_for_ever(model)
    return text if is_late or UNCLEAN.search(text) else "error" if text else "result"


def may_run_for_ever(model):
    nodes = [node for graph in graphs_in(model.graph) for node in graph.node]
    return any(node.op_type in ("Loop", "Scan") for node in nodes)


def walk(example, mutator, server):
    """Yield mutants with their outcomes. One that runs is mutated further, to reach deep."""
    current = example.model, example.feeds
    for _ in range(MUTANTS_OF_AN_EXAMPLE):
        mutant = tuple(map(copy.deepcopy, current))
        for _ in range(mutator.rng.choice([1, 1, 2, 3])):
            mutator.mutate(*mutant)
        outcome = outcome_of(server, *mutant)
        if outcome == "result":
            current = mutant
        yield mutant, outcome


@pytest.mark.parametrize("backend", ["reference", "cpu"])
def test_mutants_give_a_result_or_an_error(backend, tmp_path):
    groups = examples_by_operator()
    mutator = Mutator(random.Random(), [example for group in groups.values() for example in group])
    server = Server(backend, tmp_path / "log", MEMORY_LIMIT)
    outcomes, faults = Counter(), []
    for key, group in groups.items():
        small = [e for e in group if e.feeds.ByteSize() + e.model.ByteSize() < LARGEST_EXAMPLE]
        for turn in range(MUTANTS // MUTANTS_OF_AN_EXAMPLE * (10 if key == "graphs" else 1)):
            mutator.rng.seed(f"{SEED} {backend} {key} {turn}")
            example = mutator.rng.choice(small or group[:1])
            for (model, feeds), outcome in walk(example, mutator, server):
                if outcome not in ("result", "error"):
                    path = tmp_path / f"{example.name}_{len(faults)}.onnx"
                    onnx.save(model, path)
                    path.with_suffix(".feeds").write_bytes(feeds.SerializeToString())
                    path.with_suffix(".txt").write_text(outcome)
                    faults.append(f"{path}: {outcome}")
                    break
                outcomes[outcome] += 1
    assert not server.stop()
    assert not faults, "\n\n".join(faults[:10])
    # Else the mutations are too mild to test anything, or too wild to reach the kernels.
    assert min(outcomes["result"], outcomes["error"]) > outcomes.total() / 4
