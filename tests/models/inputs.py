"""The inputs that both PyTorch and the examples get."""

import numpy as np

PROMPTS = [
    "The meaning of life is",
    "In 1969, two astronauts landed on the Moon. They didn't\n\n  expect  that",
    "Über das Café in 東京 🙂: naïve résumé, £12.50 —",
]
ON_THE_HUB = {"resnet18": "timm/resnet18.a1_in1k", "mobilenet": "timm/mobilenetv2_100.ra_in1k"}
# The side at which `classify` scales nothing, and only crops.
SIDES = {"resnet18": 235, "mobilenet": 256}


def picture(side):
    """Rings and stripes, as [side, side, 3] bytes; in integers, so the same everywhere."""
    y, x = np.mgrid[:side, :side]
    rings = ((x - 100) ** 2 + (y - 130) ** 2) // 9
    return (np.stack([rings, x * y // 40, rings // 2 + 3 * x], -1) % 256).astype(np.uint8)


def sound():
    """A second of a rising sawtooth, plucked four times."""
    t = np.arange(48000)
    return ((t * (t + 20000) // 500 % 40000 - 20000) * (12000 - t % 12000) // 12000).astype("<i2")
