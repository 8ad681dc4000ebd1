"""Export models with PyTorch and scikit-learn. make_models.py runs this in its own environment."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networks
import skl2onnx
import sklearn.datasets
import sklearn.ensemble
import timm
import torch
import torchvision
import transformers

OPSET = 18
PHOTO = (1, 3, 224, 224)


def export(model: torch.nn.Module, example: torch.Tensor, path: str, *, dynamo: bool) -> None:
    """Export for inputs like the example. Published models come from both of the exporters."""
    torch.onnx.export(
        model.eval(),
        (example,),
        path,
        opset_version=OPSET if dynamo else 17,
        dynamo=dynamo,
        external_data=False,
        verbose=False,
    )


def export_random(
    make: Callable[[], torch.nn.Module], shape: tuple[int, ...], path: str, *, dynamo: bool = False
) -> None:
    """Fit the batch statistics of random weights first, or values would vanish in the depth."""
    model = make()
    norms = [part for part in model.modules() if getattr(part, "track_running_stats", False)]
    with torch.no_grad():
        # Vectors that start out equal would be stored once, and those of zeros not at all.
        for parameter in model.parameters():
            parameter += 0.02 * torch.randn_like(parameter) * (parameter.squeeze().dim() <= 1)
        if norms:
            for norm in norms:
                norm.momentum = 1.0
            model.train()(torch.randn(4, *shape[1:]))
    export(model, torch.zeros(shape), path, dynamo=dynamo)


def export_resnet50(path: str) -> None:
    """Export with trained weights."""
    model = timm.create_model("resnet50.a1_in1k", pretrained=True)
    export(model, torch.zeros(PHOTO), path, dynamo=True)


def export_hub_encoder(name: str, example: torch.Tensor, path: str) -> None:
    """Export a model of transformers, with trained weights."""
    model = transformers.AutoModel.from_pretrained(name, attn_implementation="eager")
    export(model, example, path, dynamo=True)


def export_trees(path: str, *, boosted: bool) -> None:
    """Export an ensemble for 1,000 rows."""
    rows, labels = sklearn.datasets.make_classification(
        3000, 30, n_informative=20, n_classes=3, random_state=0
    )
    rows = rows.astype("float32")
    if boosted:
        model = sklearn.ensemble.GradientBoostingRegressor(
            n_estimators=300, max_depth=6, max_features=4, random_state=0
        )
    else:
        model = sklearn.ensemble.RandomForestClassifier(100, max_depth=12, random_state=0)
    columns = skl2onnx.common.data_types.FloatTensorType([1000, 30])
    converted = skl2onnx.convert_sklearn(
        model.fit(rows, labels),
        initial_types=[("rows", columns)],
        options=None if boosted else {"zipmap": False},
    )
    Path(path).write_bytes(converted.SerializeToString())


class Decoder(torch.nn.Module):
    """distilgpt2, with its cache as a flat list of keys and values."""

    def __init__(self) -> None:
        """Download the weights."""
        super().__init__()
        self.model = transformers.AutoModelForCausalLM.from_pretrained(
            "distilbert/distilgpt2", attn_implementation="eager"
        )

    def forward(
        self,
        tokens: torch.Tensor,
        mask: torch.Tensor,
        positions: torch.Tensor,
        past: list[torch.Tensor],
    ) -> list[torch.Tensor]:
        """Return the logits and the longer cache."""
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = self.model(
            tokens, attention_mask=mask, position_ids=positions, past_key_values=cache
        )
        layers = result.past_key_values.layers
        return [result.logits, *(part for layer in layers for part in (layer.keys, layer.values))]


def export_decoder(path: str) -> None:
    """Export for any number of new and of past tokens."""
    names = [f"{layer}.{part}" for layer in range(6) for part in ("key", "value")]
    past = [torch.zeros(1, 12, 5, 64) for _ in names]
    tokens, mask, positions = (torch.ones(1, count, dtype=torch.int64) for count in (3, 8, 3))
    torch.onnx.export(
        Decoder().eval(),
        (tokens, mask, positions, past),
        path,
        input_names=["input_ids", "attention_mask", "position_ids", *(f"past.{n}" for n in names)],
        output_names=["logits", *(f"present.{name}" for name in names)],
        dynamic_shapes=({1: "new"}, {1: "total"}, {1: "new"}, [{2: "past"} for _ in names]),
        opset_version=OPSET,
        external_data=False,
        verbose=False,
    )


def of_torchvision(name: str, **options: None) -> Callable[[], torch.nn.Module]:
    """Return what makes the model."""
    return partial(torchvision.models.get_model, name, **options)


def ssdlite() -> torch.nn.Module:
    """Return the network of the detector."""
    make = of_torchvision("ssdlite320_mobilenet_v3_large", weights_backbone=None)
    return networks.DetectorHeads(make())


RANDOM: dict[str, tuple[Callable[[], torch.nn.Module], tuple[int, ...]]] = {
    name: (of_torchvision(name), PHOTO)
    for name in (
        "mobilenet_v2",
        "mobilenet_v3_large",
        "swin_t",
        "convnext_tiny",
        "resnext50_32x4d",
        "densenet121",
        "shufflenet_v2_x1_0",
        "regnet_y_800mf",
        "efficientnet_b0",
        "resnet18",
    )
} | {
    "vit_small": (partial(timm.create_model, "vit_small_patch16_224"), PHOTO),
    "convnextv2_femto": (partial(timm.create_model, "convnextv2_femto"), PHOTO),
    "mobilevit_xs": (partial(timm.create_model, "mobilevit_xs"), (1, 3, 256, 256)),
    "detector": (networks.Detector, (1, 3, 416, 416)),
    "ssdlite": (ssdlite, (1, 3, 320, 320)),
    "unet": (partial(networks.UNet, 3, [16, 32, 64, 128, 256]), (1, 3, 256, 256)),
    "lraspp": (
        of_torchvision("lraspp_mobilenet_v3_large", weights_backbone=None),
        (1, 3, 384, 384),
    ),
    "plain_upscaler": (networks.PlainUpscaler, (1, 3, 128, 128)),
    "dense_upscaler": (networks.DenseUpscaler, (1, 3, 96, 96)),
    "r3d_18": (of_torchvision("r3d_18"), (1, 3, 4, 64, 64)),
    "r2plus1d_18": (of_torchvision("r2plus1d_18"), (1, 3, 4, 64, 64)),
}
BY_DYNAMO = {"mobilenet_v2", "mobilenet_v3_large", "vit_small", "convnextv2_femto"}
EXPORTS: dict[str, Callable[[str], None]] = {
    name: partial(export_random, make, shape, dynamo=name in BY_DYNAMO)
    for name, (make, shape) in RANDOM.items()
} | {
    "resnet50": export_resnet50,
    "distilgpt2": export_decoder,
    "distilbert": partial(
        export_hub_encoder,
        "distilbert/distilbert-base-uncased",
        torch.ones(4, 32, dtype=torch.int64),
    ),
    "wav2vec2": partial(export_hub_encoder, "facebook/wav2vec2-base-960h", torch.zeros(1, 16000)),
    "forest": partial(export_trees, boosted=False),
    "boosted_trees": partial(export_trees, boosted=True),
}


def main() -> None:
    """Take the folder to write in, and the names of models."""
    folder, *names = sys.argv[1:]
    for name in names:
        torch.manual_seed(0)
        unfinished = Path(folder, f"{name}.partial.onnx")
        EXPORTS[name](str(unfinished))
        unfinished.rename(Path(folder, f"{name}.onnx"))


if __name__ == "__main__":
    main()
