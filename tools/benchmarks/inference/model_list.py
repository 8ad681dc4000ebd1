"""The models of the inference benchmark, and their inputs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

MINILM = "Xenova/all-MiniLM-L6-v2"
WHISPER = "Xenova/whisper-tiny"
PIPER = ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
# "The ferry leaves at seven, so we should walk down soon."
PHONEMES = "ðə fˈɛɹi lˈiːvz æt sˈɛvən, sˌoʊ wiː ʃˌʊd wˈɔːk dˈaʊn sˈuːn."
PAST_TOKENS = 64

Inputs = dict[str, NDArray[Any]]


def sentences(count: int, length: int) -> Inputs:
    """Return word pieces between the two marks of BERT."""
    tokens = np.random.default_rng(0).integers(2000, 10000, (count, length))
    tokens[:, 0], tokens[:, -1] = 101, 102
    return {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }


def sound() -> Inputs:
    """Return the spectrogram of half a minute."""
    return {"input_features": np.random.default_rng(0).standard_normal((1, 80, 3000), np.float32)}


def next_spoken_token() -> Inputs:
    """Return one step of Whisper's decoder."""
    random = np.random.default_rng(0)
    step: Inputs = {
        "input_ids": np.array([[464]], np.int64),
        "encoder_hidden_states": random.standard_normal((1, 1500, 384), np.float32),
        "use_cache_branch": np.array([True]),
    }
    return step | {
        f"past_key_values.{layer}.{side}.{part}": (
            random.standard_normal((1, 6, length, 64), np.float32) / 2
        )
        for layer in range(4)
        for side, length in (("decoder", 16), ("encoder", 1500))
        for part in ("key", "value")
    }


def next_token() -> Inputs:
    """Return one step of decoding."""
    random = np.random.default_rng(0)
    return {
        "input_ids": np.array([[464]], np.int64),
        "attention_mask": np.ones((1, PAST_TOKENS + 1), np.int64),
        "position_ids": np.array([[PAST_TOKENS]], np.int64),
    } | {
        f"past.{layer}.{part}": random.standard_normal((1, 12, PAST_TOKENS, 64), np.float32) / 2
        for layer in range(6)
        for part in ("key", "value")
    }


def speech() -> Inputs:
    """Return a sentence. The noise is still drawn, but scaled to 0 so that results can agree."""
    config = Path(hf_hub_download(PIPER[0], PIPER[1] + ".json")).read_text(encoding="utf-8")
    ids = json.loads(config)["phoneme_id_map"]
    codes = [code for mark in "^" + PHONEMES for code in ids[mark] + ids["_"]] + ids["$"]
    return {
        "input": np.array([codes], np.int64),
        "input_lengths": np.array([len(codes)], np.int64),
        "scales": np.array([0, 1, 0], np.float32),
    }


@dataclass(frozen=True)
class Workload:
    """A model and its inputs."""

    title: str
    source: tuple[str, str] | str  # A repository and file of the hub, or what to export.
    inputs: Callable[[], Inputs] | None = None  # Else noise, in the shapes that it declares.
    # What onnxruntime's tools make of it. A file of the hub has that form already.
    form: Literal["float", "extended", "dynamic", "QDQ", "QOperator"] = "float"
    # The error allowed in float, as a part of the largest output.
    tolerance: float = 1e-4
    has_trees: bool = False

    @property
    def quantized(self) -> bool:
        """Tell whether its products are of 8-bit integers."""
        return self.form not in ("float", "extended")

    @property
    def suits_openvino(self) -> bool:
        """Tell whether it is a network in float, of standard operators."""
        return self.form == "float" and not self.has_trees


TUNED = {
    f"minilm_{kind}_{count}x{length}": Workload(
        f"MiniLM {kind}, {count} × {length} tokens",
        (MINILM, "onnx/model.onnx" if kind == "fp32" else "onnx/model_quantized.onnx"),
        partial(sentences, count, length),
        "float" if kind == "fp32" else "dynamic",
    )
    for kind in ("fp32", "int8")
    for count, length in ((1, 16), (1, 128), (16, 32))
} | {
    "resnet50": Workload("ResNet-50", "resnet50"),
    "resnet50_qdq": Workload("ResNet-50, QDQ", "resnet50", form="QDQ"),
    "mobilenet_v2": Workload("MobileNetV2", "mobilenet_v2"),
    "mobilenet_v3": Workload("MobileNetV3 large", "mobilenet_v3_large"),
    "mobilenet_v3_qdq": Workload("MobileNetV3 large, QDQ", "mobilenet_v3_large", form="QDQ"),
    "vit_small": Workload("ViT-S/16", "vit_small"),
    "swin": Workload("Swin-T", "swin_t"),
    "convnext": Workload("ConvNeXt-T", "convnext_tiny"),
    "resnext": Workload("ResNeXt-50", "resnext50_32x4d", tolerance=1e-3),
    "densenet": Workload("DenseNet-121", "densenet121"),
    "shufflenet": Workload("ShuffleNetV2", "shufflenet_v2_x1_0"),
    "detector": Workload("a detector like YOLO", "detector"),
    "detector_extended": Workload(
        "the detector as onnxruntime saves it", "detector", form="extended"
    ),
    "detector_qoperator": Workload("the detector, QOperator", "detector", form="QOperator"),
    "unet": Workload("U-Net", "unet"),
    "plain_upscaler": Workload("an upscaler with PReLU", "plain_upscaler"),
    "r3d": Workload("R3D-18, 4 frames", "r3d_18"),
    "whisper_encoder": Workload(
        "Whisper tiny, encoder", (WHISPER, "onnx/encoder_model.onnx"), sound
    ),
    "whisper_decoder": Workload(
        "Whisper tiny int8, a token",
        (WHISPER, "onnx/decoder_model_merged_quantized.onnx"),
        next_spoken_token,
        "dynamic",
    ),
    "distilgpt2": Workload(f"distilgpt2, a token after {PAST_TOKENS}", "distilgpt2", next_token),
    "piper": Workload("Piper, a sentence", PIPER, speech, tolerance=1e-3),
    "forest": Workload("a random forest, 1,000 rows", "forest", has_trees=True),
}

# These tell how the backend does on models that it has not seen. Never tune on them.
SET_ASIDE = {
    "mobilevit": Workload("MobileViT-XS", "mobilevit_xs"),
    "convnextv2": Workload("ConvNeXt V2 femto", "convnextv2_femto"),
    "regnet": Workload("RegNetY-800MF", "regnet_y_800mf"),
    "efficientnet": Workload("EfficientNet-B0", "efficientnet_b0"),
    "ssdlite": Workload("SSDLite", "ssdlite"),
    "lraspp": Workload("LR-ASPP, segmentation", "lraspp"),
    "dense_upscaler": Workload("an upscaler like ESRGAN", "dense_upscaler"),
    "r2plus1d": Workload("R(2+1)D-18, 4 frames", "r2plus1d_18"),
    "wav2vec2": Workload("wav2vec 2.0, a second", "wav2vec2", tolerance=1e-3),
    "distilbert": Workload("DistilBERT, 4 × 32 tokens", "distilbert", partial(sentences, 4, 32)),
    "distilbert_int8": Workload(
        "DistilBERT int8, 4 × 32 tokens", "distilbert", partial(sentences, 4, 32), "dynamic"
    ),
    "boosted_trees": Workload("boosted trees, 1,000 rows", "boosted_trees", has_trees=True),
    "resnet18_qdq": Workload("ResNet-18, QDQ", "resnet18", form="QDQ"),
    "regnet_qoperator": Workload("RegNetY-800MF, QOperator", "regnet_y_800mf", form="QOperator"),
}

WORKLOADS = TUNED | SET_ASIDE
