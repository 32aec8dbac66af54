"""Trains the LSTM of amp.cpp to imitate an overdrive, and writes amp.safetensors beside itself."""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn

RATE = 48000


class Amplifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(1, 32, batch_first=True)
        self.out = nn.Linear(32, 1)

    def forward(self, samples: Tensor) -> Tensor:
        return self.out(self.lstm(samples[..., None])[0])[..., 0]


def plucks(count: int, length: int) -> Tensor:
    """Notes of random pitch and loudness, each with six harmonics."""
    time = torch.arange(length) / RATE
    harmonic = torch.arange(1, 7)[:, None]
    pitch = 80 * 2 ** (4 * torch.rand(count, 1, 1))
    phase = 2 * torch.pi * (pitch * harmonic * time + torch.rand(count, 6, 1))
    return (torch.sin(phase) * torch.rand(count, 6, 1) / harmonic).sum(1) * torch.rand(count, 1) / 2


def overdrive(samples: Tensor) -> Tensor:
    """Lopsided clipping, and then a tone control: a one-pole low-pass filter."""
    clipped = (torch.tanh(8 * samples + 0.3) - torch.tanh(torch.tensor(0.3))) / 2
    response = 0.25 * 0.75 ** torch.arange(64.0)
    padded = nn.functional.pad(clipped[:, None], (63, 0))
    return nn.functional.conv1d(padded, response.flip(0)[None, None])[:, 0]


def main() -> None:
    torch.manual_seed(0)
    model, steps = Amplifier(), 1500
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-2, total_steps=steps)
    for step in range(1, steps + 1):
        clean = plucks(16, 400)
        wanted = overdrive(clean)
        loss = (model(clean) - wanted).square().sum() / wanted.square().sum()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            print(f"step {step}: error-to-signal ratio {loss.item():.5f}")
    save_file(model.state_dict(), Path(__file__).with_name("amp.safetensors"))


if __name__ == "__main__":
    main()
