"""The table of translations from ONNX's ops to C++, and the phrases that they share."""

from collections.abc import Callable, Sequence
from functools import reduce

from onnx_case import Case, Input, listed

# Gives a C++ expression for each of a case's outputs.
Translation = Callable[[Case], str | Sequence[str]]
TRANSLATIONS: dict[str, Translation] = {}

NO_SUCH_MODE = "The indices of a max pool, and a scatter that multiplies"


def translates(*ops: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(ops, translation))
        return translation

    return register


def reshape(x: object, shape: Sequence[int]) -> str:
    return f"reshape<{listed(shape)}>({x})"


def per_channel(values: object, x: Input) -> str:
    return reshape(values, [-1] + [1] * (x.rank - 2))


def unsqueeze(x: object, axes: Sequence[int]) -> str:
    return reduce(lambda inner, axis: f"unsqueeze<{axis}>({inner})", axes, str(x))


def move_axis(x: object, rank: int, source: int, destination: int) -> str:
    order = [axis for axis in range(rank) if axis != source % rank]
    order.insert(destination % rank, source % rank)
    return f"permute<{listed(order)}>({x})"
