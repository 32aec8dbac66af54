"""Translates DFT and STFT, whose complex numbers are a last axis of 2, as ingot's are."""

from ..errors import Obstacle
from ..ir.movement import concat, flip, full, move_axis, pad, part, select, unsqueeze
from ..ir.shapes import fixed
from ..ir.sizes import Size
from ..ir.value import Value
from .node import Node, translates


def _transform_size(size: Size) -> int:
    n = rest = fixed(size, "the size of the transform")
    for prime in (2, 3, 5):
        while rest > 1 and rest % prime == 0:
            rest //= prime
    if rest != 1:
        raise Obstacle(f"the size of a transform must be a product of 2, 3 and 5, and is {n}")
    return n


def _complex(real: Value, imaginary: Value) -> Value:
    return concat([unsqueeze(real, -1), unsqueeze(imaginary, -1)], -1)


def _parts(z: Value) -> tuple[Value, Value]:
    return select(z, -1, 0), select(z, -1, 1)


def _conjugate(z: Value) -> Value:
    real, imaginary = _parts(z)
    return _complex(real, -imaginary)


def _with_mirror(half: Value, n: int) -> Value:
    """The whole spectrum of a real signal, from [..., bins, 2]."""
    return concat([half, _conjugate(flip(part(half, -2, 1, (n + 1) // 2), -2))], -2)


def _rfft(x: Value, n: int) -> Value:
    return Value("rfft", x.dtype, x.resized(-1, n // 2 + 1, 2), (x,))


@translates("DFT")
def fourier(n: Node) -> Value:
    (axis,) = n.numbers(2, "") or [n.get("axis", -2 if n.opset >= 20 else 1)]
    x, is_inverse, is_half = move_axis(n[0], axis, -2), n.get("inverse"), n.get("onesided")
    have = fixed(x.shape[-2], "the axis that it transforms")
    usual = 2 * (have - 1) if is_inverse and is_half else have
    size = _transform_size(n.sizes(1, "dft_length", [usual])[0])
    if is_inverse and is_half:
        signal = Value("irfft", x.dtype, (*x.shape[:-2], size), (x,), (size,))
        return move_axis(unsqueeze(signal, -1), -2, axis)
    x = pad(x, -2, 0, size - have)
    y = _rfft(select(x, -1, 0), size)
    y = y if is_half else _with_mirror(y, size)
    if x.shape[-1] == 2:
        # The inverse is the conjugate of the transform of the conjugate.
        real, imaginary = _parts(_with_mirror(_rfft(select(x, -1, 1), size), size))
        y = y + (_complex(imaginary, -real) if is_inverse else _complex(-imaginary, real))
    return move_axis(_conjugate(y) / size if is_inverse else y, -2, axis)


@translates("STFT")
def short_time_fourier(n: Node) -> Value:
    if n[0].rank == 3 and n[0].shape[2] != 1:
        raise Obstacle("ingot's stft takes a real signal")
    x, (hop,) = select(n[0], 2, 0) if n[0].rank == 3 else n[0], n.numbers(1, "frame_step")
    size = _transform_size(n[2].shape[0] if n.optional(2) else n.sizes(3, "frame_length")[0])
    window = n.optional(2) or full((size,), 1, x.dtype)
    shape = (x.shape[0], size // 2 + 1, (x.shape[1] - size) // hop + 1, 2)
    options = ({"n_fft": size, "hop_length": hop, "center": False},)
    half = move_axis(Value("stft", x.dtype, shape, (x, window), options), 1, 2)
    return half if n.get("onesided", 1) else _with_mirror(half, size)
