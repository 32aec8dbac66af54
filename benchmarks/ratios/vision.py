"""The image classifiers with seeded weights, exported for ONNX Runtime."""

import io
import warnings

import timm
import torch

from . import pytorch
from .workload import Case


def exported(model: torch.nn.Module, x: torch.Tensor) -> Case:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            model.eval(), (x,), graph, input_names=["x"], output_names=["y"], dynamo=False
        )
    return Case(pytorch.arrays({"x": x, **model.state_dict()}), graph.getvalue())


def classifier(architecture: str) -> Case:
    pytorch.set_up()
    model, x = timm.create_model(architecture), torch.randn(1, 3, 224, 224)
    with torch.no_grad():
        # Norms that have seen a batch keep every layer's activations near 1, as trained ones do.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = None
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.uniform_(-0.5, 1)
        model(torch.cat([x, torch.randn(3, 3, 224, 224)]))
    return exported(model, x)


def resnet18() -> Case:
    return classifier("resnet18")


def mobilenet() -> Case:
    return classifier("mobilenetv2_100")
