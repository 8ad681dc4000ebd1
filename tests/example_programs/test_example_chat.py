"""The example chat gives the ids of `tokenizers`, and the answers of onnxruntime."""

import itertools
import json
import random
import re
from pathlib import Path

import jinja2
import numpy as np
import onnxruntime
import pytest
import tokenizers

from example_models import smollm2
from harness import EXAMPLES, ROOT, download, run

CHAT = EXAMPLES / "chat"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
TINY_MODEL = ROOT / "tests/models/llama_kv/model.onnx"
LONGEST_ANSWER = 256
SEED = 9  # One with which the tiny model says all that its test looks for.
TEXTS = [
    "I'm sure they'll say it's 1,234.50 EUR, won't they? THEY'RE   late.",
    "Übermäßig große Füße; ça va? ¿Qué? Привет, мир! Ελληνικά",
    "東京は晴れです。한국어 ไทย हिन्दी ١٢٣ ½ Ⅷ x² עברית",
    "e\u0301 \U0001f469\u200d\U0001f52c \U0001f1eb\U0001f1f7 \ufeff\ufffd \U0010ffff",
    "def f(x):\r\n\tif x:\n        return  7\n\n\n",
    "a\u00a0\u00a0b \u3000 c\u0085\u2028d\u180e \u200b\x1c\x0b\x0c \x00\x04\x7f  ",
    "<|im_start|>user\n  <|im_end|> <|im_end <|im_end|><|im_end|>",
    "=" * 3000,
]


@pytest.fixture(scope="module")
def smollm2_files():
    download(SMOLLM2, "tokenizer_config.json")
    return Path(download(SMOLLM2, "tokenizer.json")).parent


@pytest.fixture(scope="module")
def template(smollm2_files):
    return json.loads((smollm2_files / "tokenizer_config.json").read_text())["chat_template"]


def read_tokenizer(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


def encode(tokenizer, text):
    return tokenizer.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("as_transformers_5_saves_it", [False, True])
def test_token_ids(smollm2_files, as_transformers_5_saves_it, tmp_path):
    file = json.loads((smollm2_files / "tokenizer.json").read_text())
    if as_transformers_5_saves_it:
        file["pre_tokenizer"] = file["pre_tokenizer"]["pretokenizers"][1]
        file["model"]["merges"] = [merge.split(" ") for merge in file["model"]["merges"]]
    (tmp_path / "tokenizer.json").write_text(json.dumps(file))
    rng = random.Random(0)
    letters = "".join(TEXTS[:-1])
    mixed = ["".join(rng.choices(letters, k=rng.randrange(30))) for _ in range(500)]
    text = "<|endoftext|>".join([*TEXTS, *mixed, (ROOT / "README.md").read_text()])
    ids = run(CHAT, "--ids", tmp_path, input=text).split()
    assert list(map(int, ids)) == encode(read_tokenizer(tmp_path), text)


def answer(session, ids, end, cache_shape):
    """Decode greedily, after reading all of the chat so far in one run."""
    names = [port.name for port in session.get_inputs()]
    feeds = {name: np.zeros(cache_shape, np.float32) for name in names if name.startswith("past")}
    pasts, new = list(feeds), []
    while len(new) < LONGEST_ANSWER:
        unread, length = new[-1:] or ids, len(ids) + len(new)
        feeds["input_ids"] = np.array([unread])
        feeds["attention_mask"] = np.ones((1, length), np.int64)
        feeds["position_ids"] = np.arange(length - len(unread), length)[None]
        logits, *presents = session.run(None, {name: feeds[name] for name in names})
        feeds |= zip(pasts, presents, strict=True)
        token = int(logits[0, -1].argmax())
        if token == end:
            break
        new.append(token)
    return new


def expected_chat(model, folder, template, messages, cache_shape):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    tokenizer = read_tokenizer(folder)
    end = tokenizer.token_to_id("<|im_end|>")
    turns, ids, printed = [], [], ""
    for message in messages:
        turns.append({"role": "user", "content": message})
        prompt = jinja2.Template(template).render(messages=turns, add_generation_prompt=True)
        # An answer stays in the ids that the model chose, which its text may not give again.
        ids += encode(tokenizer, prompt.rpartition("ANSWER")[2])
        new = answer(session, ids, end, cache_shape)
        ids += new
        turns.append({"role": "assistant", "content": "ANSWER"})
        printed += tokenizer.decode(new, skip_special_tokens=False) + "\n"
    return printed


def write_tiny_tokenizer(folder):
    """Its 96 tokens suit the tiny model, which then says controls and parts of characters too."""
    marks = ["<|im_start|>", "<|im_end|>"]
    # These are a space, a line break, Escape, the two bytes of "é", and some of ASCII.
    spelled = "ĠĊěÃ©,.FHILMSY?abcdefghijklmnopqrstuvwxyz"
    pairs = [*itertools.product("Ġetao", "aeinrst"), *itertools.product("aeinrstuv", "Ã")]
    pairs += itertools.product("©", "aeinrstuv")
    tokens = [*spelled, *map("".join, pairs)][: 96 - len(marks)]
    tokens = marks + random.Random(SEED).sample(tokens, len(tokens))
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    file = {
        "version": "1.0",
        "added_tokens": [
            {"id": index, "content": mark, "special": True, **flags}
            for index, mark in enumerate(marks)
        ],
        "normalizer": None,
        "pre_tokenizer": byte_level | {"use_regex": True},
        "decoder": byte_level | {"use_regex": True},
        "model": {
            "type": "BPE",
            "vocab": {token: index for index, token in enumerate(tokens)},
            "merges": [pair for pair in pairs if "".join(pair) in tokens],
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(file))


def test_a_chat_with_the_tiny_model(template, tmp_path):
    write_tiny_tokenizer(tmp_path)
    (tmp_path / "chat_template.jinja").write_text(template)
    messages = ["Is the café open?", "this takes two runs, " * 20]
    expected = expected_chat(TINY_MODEL, tmp_path, template, messages, (1, 2, 0, 8))
    assert {"\x1b", "\ufffd", "é"} <= set(expected)
    printed = run(CHAT, TINY_MODEL, tmp_path, input="\r\n".join(messages))
    assert "\x1b" not in printed and "\ufffd" not in printed and "é" in printed
    unescaped = re.sub(rb"\\x(..)", lambda code: bytes([int(code[1], 16)]), printed.encode())
    assert unescaped.decode(errors="replace") == expected


def test_what_it_cannot_serve_is_refused(template, minilm, tmp_path):
    assert "tokenizer.json: cannot open it" in run(CHAT, TINY_MODEL, tmp_path, status=1)
    bert = Path(download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")).parent
    assert "not a byte-level BPE" in run(CHAT, TINY_MODEL, bert, status=1)
    write_tiny_tokenizer(tmp_path)
    (tmp_path / "chat_template.jinja").write_text("[INST] {{ messages[0].content }} [/INST]")
    assert "not in the ChatML format" in run(CHAT, TINY_MODEL, tmp_path, status=1)
    (tmp_path / "chat_template.jinja").write_text(template)
    assert "is not a decoder" in run(CHAT, minilm, tmp_path, status=1)
    (tmp_path / "latin1").write_bytes("café".encode("latin-1"))
    with (tmp_path / "latin1").open() as latin1:
        assert "not UTF-8" in run(CHAT, TINY_MODEL, tmp_path, stdin=latin1, status=1)


@pytest.mark.matrix
def test_a_chat_with_smollm2(smollm2_files, template, tmp_path):
    model = smollm2(tmp_path) / "model.onnx"
    messages = ["What is the capital of France?", "And of Österreich?"]
    expected = expected_chat(model, smollm2_files, template, messages, (1, 3, 0, 64))
    assert "Paris" in expected
    assert run(CHAT, model, smollm2_files, input="\n".join(messages)) == expected
