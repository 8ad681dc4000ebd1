"""Adds the vowels to Arabic text, with the .ort model in the package."""

import piper_phonemize
from answer import answer

answer([piper_phonemize.tashkeel_run(text) for text in ("مرحبا", "ذهب الولد الى المدرسة")])
