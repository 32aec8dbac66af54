"""Translates ONNX's convolutions and pools."""

from collections.abc import Sequence
from math import inf, prod
from typing import Any

from ..errors import Obstacle
from ..ir.movement import arange, full, pad, reshape
from ..ir.shapes import common, fixed
from ..ir.sizes import Shape, Size, greatest, least, product
from ..ir.value import DType, Value
from .indexing import scatter_add
from .node import Node, translates
from .reductions import p_norm
from .shaping import pad_by_index


def brief(values: Sequence[object]) -> object:
    """An option with one number for each axis, as one number if they are all equal."""
    is_uniform = len(set(values)) == 1 and (len(values) == 1 or isinstance(values[0], int))
    return values[0] if is_uniform else tuple(values)


class Window:
    """The attributes that say how a kernel slides."""

    def __init__(self, n: Node, x: Value, kernel: Sequence[Size]) -> None:
        self.axes = len(kernel)
        if not 1 <= self.axes <= 3 or x.rank != self.axes + 2:
            raise Obstacle(f"a window over {self.axes} axes cannot slide on {x}")
        self.sizes = x.shape[2:]
        self.kernel = [fixed(size, "the kernel's size") for size in kernel]
        self.stride: list[int] = n.get("strides") or [1] * self.axes
        self.dilation: list[int] = n.get("dilations") or [1] * self.axes
        pads = n.get("pads") or [0] * 2 * self.axes
        if min(*self.stride, *self.dilation, *self.kernel) < 1 or min(pads) < 0:
            raise Obstacle("its kernel, strides, dilations or pads are out of range")
        self.span = [(k - 1) * d + 1 for k, d in zip(self.kernel, self.dilation, strict=True)]
        self.ends = list(zip(pads[: self.axes], pads[self.axes :], strict=True))
        self.mode = n.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")
        self.is_same = self.mode.startswith("SAME")

    def needed(self) -> list[Size]:
        """The padding of each axis that SAME stands for."""
        axes = zip(self.sizes, self.stride, self.span, strict=True)
        return [greatest((n - 1) // s * s + k - n, 0) if k > 1 else 0 for n, s, k in axes]

    def padded(self, x: Value, fill: float) -> Value:
        """With a stride, that padding may depend on a run-time size, and is then added first."""
        if not self.is_same or all(isinstance(total, int) for total in self.needed()):
            return x
        for axis, total in enumerate(self.needed(), 2):
            before = (total + (self.mode != "SAME_UPPER")) // 2
            x = pad_by_index(x, axis, arange(x.shape[axis] + total) - before, "constant", fill)
        self.sizes, self.is_same = x.shape[2:], False
        return x

    def share(self, totals: Sequence[int]) -> None:
        extra_first = self.mode != "SAME_UPPER"
        self.ends = [((n + extra_first) // 2, n - (n + extra_first) // 2) for n in totals]

    def slide(self, ceil: bool = False) -> Shape:
        """The sizes of the result, once any automatic padding is worked out."""
        if self.is_same:
            self.share([fixed(total, "with SAME padding, the padding") for total in self.needed()])
        counts = []
        for n, step, span, ends in zip(self.sizes, self.stride, self.span, self.ends, strict=True):
            count = (n + sum(ends) - span + (step - 1) * ceil) // step + 1
            counts.append(least(count, (n + ends[0] + step - 1) // step) if ceil else count)
            if isinstance(count, int) and count < 1:
                raise Obstacle(f"a window of {span} does not fit in {n}", "check each --dim")
        return tuple(counts)

    def options(self, usual_stride: Sequence[int] = ()) -> dict[str, Any]:
        padding = brief([brief(ends) for ends in self.ends])
        given = {"stride": brief(self.stride), "padding": padding, "dilation": brief(self.dilation)}
        usual = {"stride": brief(usual_stride or [1]), "padding": 0, "dilation": 1}
        return {name: value for name, value in given.items() if value != usual[name]}


def convolve(n: Node, x: Value, weight: Value, *bias: Value, dtype: DType | None = None) -> Value:
    n.ignore("kernel_shape")
    window, groups = Window(n, x, weight.shape[2:]), n.get("group", 1)
    common(x.shape[1], weight.shape[1] * groups)
    x = window.padded(x, 0)
    shape = (x.shape[0], weight.shape[0], *window.slide())
    settings = window.options() | ({"groups": groups} if groups != 1 else {})
    options = tuple(option for option in (settings, dtype) if option)
    return Value(f"conv{window.axes}d", dtype or x.dtype, shape, (x, weight, *bias), options)


@translates("Conv")
def conv(n: Node) -> Value:
    return convolve(n, *n.inputs)


@translates("ConvTranspose")
def conv_transpose(n: Node) -> Value:
    n.ignore("kernel_shape")
    x, weight, groups = n[0], n[1], n.get("group", 1)
    w = Window(n, x, weight.shape[2:])
    if w.axes == 3:
        raise Obstacle("ingot has no transposed convolution over three axes")
    common(x.shape[1], weight.shape[0])
    extra = n.get("output_padding") or [0] * w.axes
    axes = zip(w.sizes, w.stride, w.span, extra, strict=True)
    whole = [(size - 1) * step + span + more for size, step, span, more in axes]
    wanted = n.get("output_shape", [])[-w.axes :]
    if w.is_same and not wanted:
        wanted = [size * step for size, step in zip(w.sizes, w.stride, strict=True)]
    if wanted:
        totals = [fixed(a - b, "the padding") for a, b in zip(whole, wanted, strict=True)]
        w.share([max(total, 0) for total in totals])
        extra = [more + max(-total, 0) for more, total in zip(extra, totals, strict=True)]
    else:
        wanted = [size - sum(ends) for size, ends in zip(whole, w.ends, strict=True)]
    settings = w.options() | ({"groups": groups} if groups != 1 else {})
    settings |= {"output_padding": brief(extra)} if any(extra) else {}
    shape = (x.shape[0], weight.shape[1] * groups, *wanted)
    options = (settings,) if settings else ()
    return Value(f"conv_transpose{w.axes}d", x.dtype, shape, n.inputs, options)


def pool(n: Node, kind: str, x: Value, counts_padding: bool = True) -> Value:
    w, ceil = Window(n, x, n.get("kernel_shape")), bool(n.get("ceil_mode"))
    x = w.padded(x, -inf) if kind == "max" and x.is_float else x
    shape = (*x.shape[:2], *w.slide(ceil))
    settings = {"kernel": brief(w.kernel)} | w.options(w.kernel)
    if kind == "avg" and "dilation" in settings:
        raise Obstacle("ingot's average pools have no dilation")
    if any(max(ends) >= span for ends, span in zip(w.ends, w.span, strict=True)):
        raise Obstacle("its padding is as long as its window")
    settings |= {"ceil_mode": True} if ceil else {}
    settings |= {"count_include_pad": False} if not counts_padding and "padding" in settings else {}
    return Value(f"{kind}_pool{w.axes}d", x.dtype, shape, (x,), (settings,))


@translates("MaxPool")
def max_pool(n: Node) -> Value:
    if n.outputs > 1:
        raise Obstacle("ingot's max pools give no indices")
    n.ignore("storage_order")
    return pool(n, "max", n[0])


@translates("AveragePool")
def average_pool(n: Node) -> Value:
    return pool(n, "avg", n[0], bool(n.get("count_include_pad")))


@translates("LpPool")
def norm_pool(n: Node) -> Value:
    n.choice("ceil_mode", 0)
    return p_norm(n[0], n.get("p", 2), lambda x: pool(n, "avg", x) * prod(n.get("kernel_shape")))


@translates("MaxUnpool")
def unpool(n: Node) -> Value:
    x, w = n[0], Window(n, n[0], n.get("kernel_shape"))
    axes = zip(w.sizes, w.stride, w.span, w.ends, strict=True)
    shape = (*x.shape[:2], *((size - 1) * s + span - sum(ends) for size, s, span, ends in axes))
    ids, source = (reshape(y, (product(y.shape),)) for y in (n[1], x))
    y = reshape(scatter_add(full((product(shape),), 0, x.dtype), 0, ids, source), shape)
    for axis, size in enumerate(n.sizes(2, "output_shape", shape)):
        y = pad(y, axis, 0, fixed(size - shape[axis], "the growth of an axis"))
    return y
