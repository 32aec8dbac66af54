"""The U-Net of with_ingot/unet.hpp with seeded weights, exported for ONNX Runtime."""

import torch
from torch import nn
from torch.nn import functional

from . import pytorch, vision
from .workload import Case

WIDTH, SIDE, GROUPS = 16, 256, 8


class DoubleConvolution(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm1 = nn.GroupNorm(GROUPS, outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.norm2 = nn.GroupNorm(GROUPS, outputs)
        for norm in (self.norm1, self.norm2):
            nn.init.uniform_(norm.weight, 0.5, 1.5)
            nn.init.uniform_(norm.bias, -0.5, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = functional.silu(self.norm1(self.conv1(x)))
        return functional.silu(self.norm2(self.conv2(x)))


class UNet(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.down1 = DoubleConvolution(3, WIDTH)
        self.down2 = DoubleConvolution(WIDTH, 2 * WIDTH)
        self.down3 = DoubleConvolution(2 * WIDTH, 4 * WIDTH)
        self.bottom = DoubleConvolution(4 * WIDTH, 8 * WIDTH)
        self.up3 = DoubleConvolution(12 * WIDTH, 4 * WIDTH)
        self.up2 = DoubleConvolution(6 * WIDTH, 2 * WIDTH)
        self.up1 = DoubleConvolution(3 * WIDTH, WIDTH)
        self.head = nn.Conv2d(WIDTH, 2, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in (self.down1, self.down2, self.down3):
            skips.append(down(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for up in (self.up3, self.up2, self.up1):
            x = up(torch.cat([functional.interpolate(x, scale_factor=2), skips.pop()], 1))
        logits: torch.Tensor = self.head(x)
        return logits


def segmenter() -> Case:
    pytorch.set_up()
    return vision.exported(UNet(), torch.randn(1, 3, SIDE, SIDE))
