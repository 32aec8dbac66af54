"""Records what PyTorch's layers and optimisers do, for pytorch_test.cpp and training_test.cpp."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn

recorded: dict[str, torch.Tensor] = {}


def keep(prefix, tensors):
    for name, value in tensors.items():
        recorded[f"{prefix}.{name}"] = value.detach().clone().contiguous()


def record_layer(name, layer, *inputs, call=lambda layer, *inputs: layer(*inputs)):
    """Its state, a result, and the gradients of the sum of the result's sines."""
    for key, value in layer.state_dict().items():
        if value.is_floating_point():
            value.uniform_(0.5 if key.endswith("running_var") else -1, 1)
    keep(f"{name}.before", layer.state_dict())
    keep(f"{name}.inputs", dict(enumerate(inputs)))
    result = call(layer.double(), *(x.double() if x.is_floating_point() else x for x in inputs))
    torch.sin(result).sum().backward()
    gradients = {key: value.grad.float() for key, value in layer.named_parameters()}
    keep(name, {"result": result.float()})
    keep(f"{name}.gradients", gradients)
    keep(f"{name}.after", layer.float().state_dict())


def record_layers():
    rand = torch.randn
    record_layer("conv1d", nn.Conv1d(4, 6, 3, 2, 2, 2, 2), rand(2, 4, 9))
    conv2d = nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 0), (1, 2), 2, bias=False)
    record_layer("conv2d", conv2d, rand(2, 4, 5, 6))
    record_layer("embedding", nn.Embedding(7, 3), torch.tensor([[6, 0, 6], [2, 3, 6]]))
    record_layer("layer_norm", nn.LayerNorm(5, eps=0.1), rand(3, 5))
    record_layer("rms_norm", nn.RMSNorm(5, eps=torch.finfo().eps), rand(3, 5) * 1e-3)
    record_layer("inference", nn.BatchNorm2d(3, eps=0.01).eval(), rand(2, 3, 2, 4))
    record_layer("training", nn.BatchNorm1d(3, momentum=0.3), rand(4, 3, 5) + 3)
    record_layer("rows", nn.BatchNorm1d(3), rand(4, 3))
    record_layer("gru", nn.GRUCell(3, 5), rand(2, 3), rand(2, 5))
    record_layer(
        "lstm",
        nn.LSTMCell(3, 5),
        *(rand(2, 3), rand(2, 5), rand(2, 5)),
        call=lambda cell, x, h, c: torch.cat(cell(x, (h, c)), -1),
    )


def record_sequences():
    def flat(y, *states):
        return torch.cat([each.flatten() for each in (y, *states)])

    def lstm(layer, x, *state):
        y, (h, c) = layer(x, state or None)
        return flat(y, h, c)

    def gru(layer, *inputs):
        return flat(*layer(*inputs))

    rand = torch.randn
    record_layer("plain_lstm", nn.LSTM(3, 5), rand(7, 3), call=lstm)
    deep = nn.LSTM(3, 4, num_layers=2, bidirectional=True)
    record_layer("deep_lstm", deep, rand(6, 2, 3), rand(4, 2, 4), rand(4, 2, 4), call=lstm)
    record_layer("deep_gru", nn.GRU(3, 9, num_layers=3), rand(5, 2, 3), call=gru)
    record_layer("both_gru", nn.GRU(2, 5, bidirectional=True), rand(4, 2), rand(2, 5), call=gru)


def record_signal_layers():
    transposed = nn.ConvTranspose1d(4, 6, 3, 2, 1, output_padding=1, groups=2, dilation=2)
    record_layer("conv_transpose1d", transposed, torch.randn(2, 4, 5))
    record_layer("prelu", nn.PReLU(3), torch.randn(2, 3, 4))


def record_image_layers():
    rand = torch.randn
    transposed = nn.ConvTranspose2d(4, 6, (3, 2), (2, 3), (1, 0), (1, 2), 2, dilation=(1, 2))
    record_layer("conv_transpose2d", transposed, rand(1, 4, 2, 3))
    record_layer("group_norm", nn.GroupNorm(2, 6, eps=0.1), rand(2, 6, 3))
    record_layer("instance_norm", nn.InstanceNorm2d(3, eps=0.1, affine=True), rand(2, 3, 2, 3))
    stateless = nn.Sequential(
        nn.Unflatten(1, (8, 2, -1)),
        nn.GroupNorm(2, 8, eps=0.1, affine=False),
        nn.PReLU(8),
        nn.PixelShuffle(2),
        nn.Hardswish(),
        nn.Upsample((5, 7), mode="bilinear"),
        nn.Mish(),
        nn.AdaptiveAvgPool2d((2, 3)),
        nn.InstanceNorm2d(2, eps=0.1),
        nn.SELU(),
        nn.Hardsigmoid(),
    )
    record_layer("stateless", stateless, rand(1, 48))
    conv3d = nn.Conv3d(4, 2, (3, 2, 1), (2, 1, 2), (1, 0, 1), (1, 2, 1), 2)
    record_layer("conv3d", conv3d, rand(2, 4, 3, 4, 2))


def record_training():
    def network():
        torch.manual_seed(1)
        conv = nn.Conv2d(2, 4, 3, bias=False)
        return nn.Sequential(conv, nn.BatchNorm2d(4), nn.ReLU6(), nn.Flatten(), nn.Linear(36, 3))

    images, labels = torch.randn(10, 6, 2, 5, 5), torch.randint(3, (10, 6))
    keep("data", {"0": images, "1": labels})
    keep("start", network().state_dict())
    optimisers = {
        "sgd": lambda p: torch.optim.SGD(p, lr=0.05, momentum=0.9),
        "adam": lambda p: torch.optim.Adam(p, lr=0.02),
        "adamw": lambda p: torch.optim.AdamW(p, lr=0.02, weight_decay=0.1),
    }
    for name, make in optimisers.items():
        model = network().double()
        optimiser, norms = make(model.parameters()), []
        for x, y in zip(images, labels, strict=True):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(x.double()), y).backward()
            norms.append(nn.utils.clip_grad_norm_(model.parameters(), 2))
            optimiser.step()
        assert min(norms) < 2 < max(norms), "some steps should be clipped, and some not"
        keep(f"{name}.model", model.float().state_dict())
        keep(name, {"norms": torch.stack(norms).float()})


if __name__ == "__main__":
    torch.manual_seed(0)
    record_layers()
    record_training()
    record_sequences()
    record_signal_layers()
    record_image_layers()
    save_file(recorded, Path(__file__).with_name("expected.safetensors"))
