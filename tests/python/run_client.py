"""Uses one package as its manual does, and saves what that gives: CLIENT OUT.npz FILE..."""

import sys
from pathlib import Path

import numpy as np


def magika(*files):
    from magika import Magika

    results = Magika().identify_paths([Path(file) for file in files])
    return {
        "text": [str(each.output.label) for each in results],
        "scores": [each.score for each in results],
    }


def rapidocr():
    from PIL import Image, ImageDraw
    from rapidocr import RapidOCR

    page = Image.new("RGB", (640, 200), "white")
    ImageDraw.Draw(page).text((30, 30), "Light ONNX classes\nInvoice 2048", "black", font_size=48)
    result = RapidOCR()(np.asarray(page))
    return {"text": result.txts, "scores": result.scores, "boxes": result.boxes}


def piper(voice):
    from piper import PiperVoice, SynthesisConfig

    without_noise = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0)
    chunks = PiperVoice.load(voice).synthesize("Models of any size run here.", without_noise)
    return {"audio": np.concatenate([chunk.audio_float_array for chunk in chunks])}


def voice_detector(speech):
    from faster_whisper import vad

    spoken = np.load(speech)["audio"]
    at_16_khz = np.interp(np.arange(0, len(spoken), 22050 / 16000), np.arange(len(spoken)), spoken)
    audio = np.pad(at_16_khz, 48000).astype("f")
    spans = [[span["start"], span["end"]] for span in vad.get_speech_timestamps(audio)]
    return {"spans": spans, "scores": vad.get_vad_model()(audio[: len(audio) // 512 * 512])}


def fastembed(folder):
    from fastembed import TextEmbedding

    model = TextEmbedding("sentence-transformers/all-MiniLM-L6-v2", specific_model_path=folder)
    return {"vectors": list(model.embed(["A light runtime.", "Two sentences of unequal length."]))}


client, output, *arguments = sys.argv[1:]
results = globals()[client](*arguments)
engine = sys.modules["onnxruntime"].InferenceSession.__module__.partition(".")[0]
np.savez(output, engine=engine, **results)
