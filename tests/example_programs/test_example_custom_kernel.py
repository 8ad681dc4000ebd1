"""The example custom_kernel ranks lines as `tokenizers` and onnxruntime do."""

import json
import random
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tokenizers

from harness import EXAMPLES, download, run

SEARCH = EXAMPLES / "custom_kernel"
MINILM = "Xenova/all-MiniLM-L6-v2"
QUESTION = "When does the boat go?"
LINES = [
    "The ferry leaves at seven.",
    "Unaffordable antidisestablishmentarianism costs $1,234.50 + tax, doesn't it?",
    "Übermäßig GROSSE Füße; ça va? ¿Qué? İstanbul ΟΔΟΣ Привет",
    "東京は晴れです。한국어 ไทย हिन्दी ١٢٣ ½ עברית",
    "e\u0301 \U0001f469\u200d\U0001f52c soft\u00adhyphen\ufeff\ufffd a\u00a0b\tc\x00d\u3000“e”—f",
    "",
    "a" * 100,
    "a" * 101,
    "word " * 600,
]


@pytest.fixture(scope="module")
def vocabulary():
    return download(MINILM, "vocab.txt")


def test_the_ranking(minilm, vocabulary):
    rng = random.Random(0)
    lines = LINES + ["".join(rng.choices("".join(LINES[:5]), k=12)) for _ in range(20)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(minilm, options)
    file = json.loads(Path(download(MINILM, "tokenizer.json")).read_text())
    settings = file | {"truncation": None, "padding": None}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(settings))

    def embed(text):
        ids = tokenizer.encode(text).ids
        ids = np.array([ids[:-1][:511] + ids[-1:]])
        feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = session.run(None, feeds)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)

    wanted = embed(QUESTION)
    expected = sorted((float(embed(line) @ wanted) for line in lines), reverse=True)
    printed = run(SEARCH, minilm, vocabulary, QUESTION, input="\n".join(lines)).splitlines()
    np.testing.assert_allclose([float(line[:7]) for line in printed], expected, atol=1e-4)
    assert printed[0].endswith(LINES[0])


def test_errors_name_the_node(minilm, vocabulary, tmp_path):
    message = run(SEARCH, minilm, vocabulary, "caf\udce9", input="", status=1)
    assert "example:WordPiece" in message and "not UTF-8" in message
    (tmp_path / "vocab.txt").write_text("[CLS]\r\n[SEP]\r\n")
    message = run(SEARCH, minilm, tmp_path / "vocab.txt", QUESTION, input="", status=1)
    assert "example:WordPiece" in message and "lacks [UNK]" in message
