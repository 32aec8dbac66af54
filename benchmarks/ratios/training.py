"""The training steps in PyTorch, with fused Adam."""

import copy
from collections import OrderedDict

import torch
from torch import nn

from . import pytorch
from .workload import Case, Contender

BATCH = 64


def trainer(mode: str, model: nn.Module, x: torch.Tensor, labels: torch.Tensor) -> Contender:
    criterion = nn.MSELoss() if labels.is_floating_point() else nn.CrossEntropyLoss()
    first = copy.deepcopy(model.state_dict())
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        loss = criterion(model(x), labels)
        loss.backward()
        optimiser.step()
        return loss

    def restart() -> None:
        model.load_state_dict(first)
        for state in optimiser.state.values():
            for tensor in state.values():
                tensor.zero_()

    return pytorch.contender(mode, step, restart)


def case(model: nn.Module, x: torch.Tensor, layouts: dict[str, torch.memory_format]) -> Case:
    labels = torch.randint(10, (BATCH,))
    peers = [
        trainer(
            mode, copy.deepcopy(model).to(memory_format=layout), x.to(memory_format=layout), labels
        )
        for mode, layout in layouts.items()
    ]
    return Case(pytorch.arrays({"x": x, "labels": labels, **model.state_dict()}), peers=peers)


def mlp() -> Case:
    pytorch.set_up()
    layers = OrderedDict(
        fc1=nn.Linear(784, 128), relu=nn.ReLU(inplace=True), fc2=nn.Linear(128, 10)
    )
    return case(
        nn.Sequential(layers), torch.rand(BATCH, 784), {"fused Adam": torch.contiguous_format}
    )


def cnn() -> Case:
    pytorch.set_up()
    layers = OrderedDict(
        conv1=nn.Conv2d(1, 16, 3, padding=1),
        relu1=nn.ReLU(inplace=True),
        pool1=nn.MaxPool2d(2),
        conv2=nn.Conv2d(16, 32, 3, padding=1),
        relu2=nn.ReLU(inplace=True),
        pool2=nn.MaxPool2d(2),
        rows=nn.Flatten(),
        fc=nn.Linear(32 * 7 * 7, 10),
    )
    layouts = {"channels-last": torch.channels_last, "channels-first": torch.contiguous_format}
    return case(nn.Sequential(layers), torch.rand(BATCH, 1, 28, 28), layouts)


class Amplifier(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.rec, self.out = nn.LSTM(1, 20), nn.Linear(20, 1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.out(self.rec(x)[0])


def lstm() -> Case:
    pytorch.set_up()
    model, x = Amplifier(), 2 * torch.rand(1024, 32, 1) - 1
    labels = torch.tanh(3 * x)
    inputs = pytorch.arrays({"x": x, "labels": labels, **model.state_dict()})
    return Case(inputs, peers=[trainer("fused Adam", copy.deepcopy(model), x, labels)])
