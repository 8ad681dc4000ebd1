"""Export one model with PyTorch. make_models.py runs this in an environment of its own."""

import sys

import timm
import torch
import torchvision
import transformers

OPSET = 18


def export_classifier(model: torch.nn.Module, path: str) -> None:
    """Export for one image of 224 by 224 pixels."""
    torch.onnx.export(
        model.eval(),
        (torch.zeros(1, 3, 224, 224),),
        path,
        input_names=["image"],
        output_names=["logits"],
        opset_version=OPSET,
        external_data=False,
        verbose=False,
    )


def calibrated(model: torch.nn.Module) -> torch.nn.Module:
    """Fit the batch statistics of random weights, or the values would vanish in the depth."""
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.randn(4, 3, 224, 224))
    return model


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


def main() -> None:
    """Take the model's name and the file to write."""
    name, path = sys.argv[1:]
    torch.manual_seed(0)
    if name == "distilgpt2":
        export_decoder(path)
    elif name == "resnet50":
        export_classifier(timm.create_model("resnet50.a1_in1k", pretrained=True), path)
    else:
        export_classifier(calibrated(torchvision.models.get_model(name)), path)


if __name__ == "__main__":
    main()
