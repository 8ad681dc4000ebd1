"""Networks of kinds that the model libraries lack, with random weights."""

import torch
from torch import Tensor, nn


def unit(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    """Return a convolution with its normalization and activation."""
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU())


class SplitStage(nn.Module):
    """Sends half of the channels through residual blocks, and joins all that it saw."""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        """Make `depth` blocks."""
        super().__init__()
        self.half_width = half = outputs // 2
        self.enter = unit(inputs, outputs)
        self.blocks = nn.ModuleList(
            nn.Sequential(unit(half, half, 3), unit(half, half, 3)) for _ in range(depth)
        )
        self.leave = unit(half * (2 + depth), outputs)

    def forward(self, image: Tensor) -> Tensor:
        """Keep the size."""
        parts = list(self.enter(image).split(self.half_width, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]))
        return self.leave(torch.cat(parts, 1))


class Detector(nn.Module):
    """A one-stage detector in the manner of YOLO, with a feature pyramid."""

    def __init__(self) -> None:
        """Predict at a sixteenth and at an eighth of the size."""
        super().__init__()
        self.fine = nn.Sequential(
            unit(3, 16, 3, 2),
            unit(16, 32, 3, 2),
            SplitStage(32, 32, 1),
            unit(32, 64, 3, 2),
            SplitStage(64, 64, 2),
        )
        self.middle = nn.Sequential(unit(64, 128, 3, 2), SplitStage(128, 128, 2))
        self.coarse = nn.Sequential(unit(128, 256, 3, 2), SplitStage(256, 256, 1), unit(256, 128))
        self.pooled = unit(512, 256)
        self.merges = nn.ModuleList([SplitStage(384, 128, 1), SplitStage(192, 64, 1)])
        self.heads = nn.ModuleList(
            nn.Sequential(unit(width, 80, 3), unit(80, 80, 3), nn.Conv2d(80, 144, 1))
            for width in (128, 64)
        )

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Return the distances to each box's sides, and the scores of 80 classes."""
        fine = self.fine(image)
        middle = self.middle(fine)
        pools = [self.coarse(middle)]
        for _ in range(3):
            pools.append(nn.functional.max_pool2d(pools[-1], 5, 1, 2))
        level, found = self.pooled(torch.cat(pools, 1)), []
        for skip, merge, head in zip((middle, fine), self.merges, self.heads, strict=True):
            level = merge(torch.cat([nn.functional.interpolate(level, scale_factor=2.0), skip], 1))
            found.append(head(level).flatten(2))
        sides, classes = torch.cat(found, 2).split([64, 80], 1)
        bins = sides.reshape(1, 4, 16, -1).transpose(1, 2).softmax(1)
        return (bins * torch.arange(16.0).reshape(1, 16, 1, 1)).sum(1), classes.sigmoid()


class UNet(nn.Module):
    """One level of a U-Net, around the levels under it."""

    def __init__(self, inputs: int, widths: list[int]) -> None:
        """Make a level for each width."""
        super().__init__()
        width, *deeper = widths
        self.down = self.twice(inputs, width)
        self.below = None
        if deeper:
            up = nn.ConvTranspose2d(deeper[0], width, 2, 2)
            self.below = nn.Sequential(nn.MaxPool2d(2), UNet(width, deeper), up)
            self.up = self.twice(2 * width, width)

    @staticmethod
    def twice(inputs: int, outputs: int) -> nn.Module:
        """Return two convolutions."""
        layers: list[nn.Module] = []
        for width in (inputs, outputs):
            layers += [nn.Conv2d(width, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]
        return nn.Sequential(*layers)

    def forward(self, image: Tensor) -> Tensor:
        """Keep the size."""
        skip = self.down(image)
        if self.below is None:
            return skip
        return self.up(torch.cat([skip, self.below(skip)], 1))


class PlainUpscaler(nn.Module):
    """A chain of convolutions with PReLU, which corrects a nearest-neighbour enlargement."""

    def __init__(self) -> None:
        """Enlarge four times."""
        super().__init__()
        layers: list[nn.Module] = []
        for width in (3, *[48] * 7):
            layers += [nn.Conv2d(width, 48, 3, padding=1), nn.PReLU(48)]
        self.body = nn.Sequential(*layers, nn.Conv2d(48, 48, 3, padding=1), nn.PixelShuffle(4))

    def forward(self, image: Tensor) -> Tensor:
        """Return the larger image."""
        return self.body(image) + nn.functional.interpolate(image, scale_factor=4.0)


class DenseUpscaler(nn.Module):
    """Blocks in which each convolution reads all before it, in the manner of ESRGAN."""

    def __init__(self) -> None:
        """Enlarge two times."""
        super().__init__()
        self.enter = nn.Conv2d(3, 32, 3, padding=1)
        self.blocks = nn.ModuleList(
            nn.ModuleList(nn.Conv2d(32 + 16 * step, 16, 3, padding=1) for step in range(4))
            for _ in range(3)
        )
        self.joins = nn.ModuleList(nn.Conv2d(96, 32, 3, padding=1) for _ in self.blocks)
        self.leave = nn.Sequential(
            nn.Upsample(scale_factor=2.0, mode="bilinear"),
            nn.ReflectionPad2d(1),
            nn.Conv2d(32, 32, 3),
            nn.LeakyReLU(0.2),
            nn.Conv2d(32, 3, 3, padding=1),
        )

    def forward(self, image: Tensor) -> Tensor:
        """Return the larger image."""
        features = self.enter(image)
        for block, join in zip(self.blocks, self.joins, strict=True):
            parts = [features]
            for convolution in block.children():
                parts.append(nn.functional.leaky_relu(convolution(torch.cat(parts, 1)), 0.2))
            features = features + 0.2 * join(torch.cat(parts, 1))
        return self.leave(features)


class DetectorHeads(nn.Module):
    """A detector of torchvision without its choice of boxes, which random weights would spoil."""

    def __init__(self, detector: nn.Module) -> None:
        """Take its parts."""
        super().__init__()
        self.backbone = detector.get_submodule("backbone")
        self.head = detector.get_submodule("head")

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Return the boxes, and their scores."""
        found = self.head(list(self.backbone(image).values()))
        return found["bbox_regression"], found["cls_logits"].softmax(-1)
