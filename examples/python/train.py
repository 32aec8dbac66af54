"""Trains a small PyTorch model, one of whose layers is the op of fused_ops.cpp."""

import torch
from fused_ops import snake
from torch import nn


class Snake(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.alpha = nn.Parameter(torch.ones(channels))
        self.beta = nn.Parameter(torch.ones(channels))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return snake(x, self.alpha, self.beta)


def train(activation: nn.Module, steps: int) -> list[float]:
    """Fits a wave with 32 hidden channels, and returns the loss of each step."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv1d(1, 32, 1), activation, nn.Conv1d(32, 1, 1))
    optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
    x = torch.linspace(-3, 3, 256).reshape(2, 1, 128)
    losses = []
    for _ in range(steps):
        loss = nn.functional.mse_loss(model(x), torch.sin(3 * x))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return losses


if __name__ == "__main__":
    first, *_, last = train(Snake(32), steps=300)
    print(f"loss: {first:.4f} at first, {last:.4f} after 300 steps")
