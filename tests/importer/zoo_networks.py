"""The models of zoo.py that are written in PyTorch. All but Whisper have seeded weights."""

import tempfile
import warnings
from pathlib import Path

import torch
import torchvision
import transformers
import zoo
from onnxruntime import quantization
from torch import nn
from torch.nn import functional


class DoubleConvolution(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        self.norm1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.norm2 = nn.BatchNorm2d(outputs)

    def forward(self, x):
        return self.norm2(self.conv2(self.norm1(self.conv1(x)).relu())).relu()


class UNet(nn.Module):
    """Its height and width are multiples of 8. It has each of the three usual ways to upsample."""

    def __init__(self, width=16):
        super().__init__()
        self.down1 = DoubleConvolution(3, width)
        self.down2 = DoubleConvolution(width, 2 * width)
        self.down3 = DoubleConvolution(2 * width, 4 * width)
        self.bottom = DoubleConvolution(4 * width, 8 * width)
        self.grow3 = nn.ConvTranspose2d(8 * width, 4 * width, 2, stride=2)
        self.up3 = DoubleConvolution(8 * width, 4 * width)
        self.grow2 = nn.Upsample(scale_factor=2, mode="bilinear")
        self.up2 = DoubleConvolution(6 * width, 2 * width)
        self.grow1 = nn.Upsample(scale_factor=2)
        self.up1 = DoubleConvolution(3 * width, width)
        self.head = nn.Conv2d(width, 2, 1)

    def forward(self, x):
        skips = []
        for down in (self.down1, self.down2, self.down3):
            skips.append(down(x))
            x = functional.max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for grow, up in [(self.grow3, self.up3), (self.grow2, self.up2), (self.grow1, self.up1)]:
            x = up(torch.cat([grow(x), skips.pop()], 1))
        return self.head(x)


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(40, 128, num_layers=2, batch_first=True)
        self.head = nn.Linear(128, 10)
        for weight in self.lstm.parameters():
            nn.init.normal_(weight, std=0.12)  # or the gates would stay nearly linear

    def forward(self, x):
        return self.head(self.lstm(x)[0])


class CausalBlock(nn.Module):
    def __init__(self, channels, dilation):
        super().__init__()
        self.history = 2 * dilation
        self.conv = nn.Conv1d(channels, channels, 3, dilation=dilation)
        self.mix = nn.Conv1d(channels, channels, 1)

    def forward(self, x):
        return x + self.mix(self.conv(functional.pad(x, (self.history, 0))).tanh())


class Tcn(nn.Module):
    def __init__(self, channels=16):
        super().__init__()
        self.stem = nn.Conv1d(1, channels, 1)
        self.blocks = nn.Sequential(*(CausalBlock(channels, 2**i) for i in range(6)))
        self.head = nn.Conv1d(channels, 1, 1)

    def forward(self, x):
        return self.head(self.blocks(self.stem(x)))


def calibrated(model):
    """Norms that have seen data keep every layer's activations near 1, as trained ones do."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
            layer.weight.uniform_(0.5, 1.5)
            layer.bias.uniform_(-0.5, 1)
        elif isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None:
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
            layer.bias.normal_(std=0.1)
    model.eval()
    for layer in model.modules():
        layer.training = isinstance(layer, nn.BatchNorm2d)
    for seed in (1, 2):
        model(torch.from_numpy(zoo.images(8, seed=seed)))
    return model


NETWORKS = {
    "mobilenet_v3_small": lambda: calibrated(torchvision.models.mobilenet_v3_small()),
    "efficientnet_b0": lambda: calibrated(torchvision.models.efficientnet_b0()),
    "lraspp_mobilenet_v3_large": lambda: calibrated(
        torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    ),
    "whisper_encoder": lambda: transformers.WhisperModel.from_pretrained(
        "openai/whisper-tiny"
    ).get_encoder(),
    "unet": lambda: calibrated(UNet()),
    "lstm": Tagger,
    "tcn": Tcn,
}
RUN_TIME_AXES = {"unet": {2: "height", 3: "width"}, "lstm": {1: "length"}, "tcn": {2: "time"}}


def export(name, inputs, dynamo, path):
    torch.manual_seed(0)
    with torch.no_grad():
        model = NETWORKS[name]().eval()
    axes = RUN_TIME_AXES.get(name, {})
    sizes = {"dynamic_shapes": [axes or None]} if dynamo else {"dynamic_axes": {"x": axes}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model,
            (torch.from_numpy(inputs()["x"]),),
            path,
            input_names=["x"],
            output_names=["y"],
            dynamo=dynamo,
            verbose=False,
            **sizes,
        )


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.left = ({"x": zoo.images(seed=seed)} for seed in range(8))

    def get_next(self):
        return next(self.left, None)


def quantise(name, path):
    """Static quantisation, in the form that has QuantizeLinear and DequantizeLinear nodes."""
    with tempfile.TemporaryDirectory() as scratch:
        quantization.quantize_static(
            zoo.write(Path(scratch), name),
            path,
            Samples(),
            quant_format=quantization.QuantFormat.QDQ,
            per_channel=True,
        )
