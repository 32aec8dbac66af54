"""Writes ONNX's products, windows, norms, losses and quantisation in ingot's public API."""

from collections.abc import Sequence
from math import prod

from onnx_case import Case, Input, Skip, listed
from translation import NO_SUCH_MODE, per_channel, reshape, translates, unsqueeze


def braced(items: Sequence[object]) -> str:
    return "{" + listed(items) + "}"


def options(**given: object) -> str:
    return braced([f".{name} = {value}" for name, value in given.items()])


@translates("Gemm")
def gemm(c: Case) -> str:
    a = f"transpose({c[0]})" if c.get("transA") else c[0]
    product = f"{'linear' if c.get('transB') else 'matmul'}({a}, {c[1]})"
    scaled = f"{c.get('alpha', 1.0)} * {product}"
    return f"{scaled} + {c.get('beta', 1.0)} * {c[2]}" if c.optional(2) else scaled


@translates("Det")
def determinant(c: Case) -> str:
    return f"det({c[0]})"


@translates("LSTM", "GRU", "RNN")
def recurrent(c: Case) -> list[str]:
    hidden, batch_first = c.get("hidden_size"), c.get("layout")
    steps, batch, inputs = c[0].shape
    x = f"transpose<0, 1>({c[0]})" if batch_first else str(c[0])
    if batch_first:
        steps, batch = batch, steps
    assert all(length == steps for length in c.values(4)), "no sequence may be cut short"

    def given(slot: int, *shape: int) -> str:
        return f"squeeze<0>({c[slot]})" if c.optional(slot) else f"zeros<float, {listed(shape)}>()"

    operands = [x, given(1), given(2), given(3, 2 * c[1].shape[1]), given(5, batch, hidden)]
    if c.optional(7):
        call = f"lstm_with_peepholes({listed([*operands, given(6, batch, hidden), given(7)])})"
    elif c.op == "LSTM":
        assert not c.optional(5), "it must start from zeros"
        call = f"lstm<{inputs}, {hidden}>({listed(operands[:-1])})"
    else:
        call = f"{c.op.lower()}({listed(operands)})"
    y, last = (f"std::get<{i}>(onnx::{call})" for i in range(2))
    if batch_first:
        return [unsqueeze(f"transpose<0, 1>({y})", [2]), unsqueeze(last, [1])][-c.outputs :]
    return [unsqueeze(y, [1]), unsqueeze(last, [0])][-c.outputs :]


class Window:
    """A window's attributes, as those of a 2-D one. A 1-D window slides along a single row."""

    def __init__(self, c: Case, kernel: Sequence[int]) -> None:
        self.axes = len(kernel)
        if self.axes > 2:
            raise Skip("Windows over three axes")
        missing = [1] * (2 - self.axes)
        self.sizes = [*missing, *c[0].shape[2:]]
        self.kernel = [*missing, *kernel]
        self.stride = missing + c.get("strides", [1] * self.axes)
        self.dilation = missing + c.get("dilations", [1] * self.axes)
        self.span = [(k - 1) * d + 1 for k, d in zip(self.kernel, self.dilation, strict=True)]
        pads = c.get("pads", [0] * 2 * self.axes)
        self.ends = [(0, 0)] * len(missing) + list(zip(pads, pads[self.axes :], strict=False))
        self.auto_pad = c.get("auto_pad")
        if self.auto_pad:
            axes = zip(self.sizes, self.stride, self.span, strict=True)
            self.share([max((n - 1) // step * step + span - n, 0) for n, step, span in axes])

    def share(self, totals: Sequence[int]) -> None:
        extra_first = self.auto_pad != "SAME_UPPER"
        self.ends = [((n + extra_first) // 2, n - (n + extra_first) // 2) for n in totals]

    @property
    def padding(self) -> str:
        return braced([braced(ends) for ends in self.ends])

    def call(self, op: str, settings: str, *operands: object) -> str:
        if self.axes == 2:
            return f"{op}<{settings}>({listed(operands)})"
        return f"squeeze<2>({op}<{settings}>({listed(unsqueeze(x, [2]) for x in operands)}))"


def convolve(c: Case, kernel: Sequence[int], *operands: object) -> str:
    w = Window(c, kernel)
    stride, padding, dilation = braced(w.stride), w.padding, braced(w.dilation)
    if w.axes == 1:
        stride, padding, dilation = str(w.stride[1]), braced(w.ends[1]), str(w.dilation[1])
    settings = options(stride=stride, padding=padding, dilation=dilation, groups=c.get("group", 1))
    return f"conv{w.axes}d<{settings}>({listed(operands)})"


@translates("Conv")
def conv(c: Case) -> str:
    return convolve(c, c[1].shape[2:], *c.inputs)


@translates("ConvTranspose")
def conv_transpose(c: Case) -> str:
    w = Window(c, c[1].shape[2:])
    extra = c.get("output_padding", [0, 0])
    whole = [(n - 1) * step + span for n, step, span in zip(w.sizes, w.stride, w.span, strict=True)]
    if w.auto_pad:
        w.share([span - step for step, span in zip(w.stride, w.span, strict=True)])
    elif c.get("output_shape"):
        extra = [wanted - n for wanted, n in zip(c.get("output_shape"), whole, strict=True)]
    settings = options(
        stride=braced(w.stride),
        padding=w.padding,
        dilation=braced(w.dilation),
        output_padding=braced(extra),
    )
    return w.call("conv_transpose2d", settings, *c.inputs)


@translates("MaxPool", "AveragePool")
def pool(c: Case) -> str:
    if c.outputs > 1:
        raise Skip(NO_SUCH_MODE)
    w = Window(c, c.get("kernel_shape"))
    shared = {"kernel": braced(w.kernel), "stride": braced(w.stride), "padding": w.padding}
    ceil_mode = str(bool(c.get("ceil_mode"))).lower()
    if c.op == "MaxPool":
        settings = options(**shared, dilation=braced(w.dilation), ceil_mode=ceil_mode)
        return w.call("max_pool2d", settings, c[0])
    include = str(bool(c.get("count_include_pad"))).lower()
    return w.call(
        "avg_pool2d", options(**shared, ceil_mode=ceil_mode, count_include_pad=include), c[0]
    )


@translates("MaxUnpool")
def unpool(c: Case) -> str:
    w = Window(c, c.get("kernel_shape"))
    axes = zip(w.sizes, w.stride, w.span, strict=True)
    shape = [*c[0].shape[:2], *((n - 1) * step + span for n, step, span in axes)]
    flat = f"scatter_add<0>(zeros<float, {prod(shape)}>(), flatten({c[1]}), flatten({c[0]}))"
    _, _, rows, columns = (a - b for a, b in zip(c.values(2, shape), shape, strict=True))
    return f"pad<3, 0, {columns}>(pad<2, 0, {rows}>({reshape(flat, shape)}))"


@translates("GlobalMaxPool", "GlobalAveragePool")
def global_pool(c: Case) -> str:
    op = "max" if c.op == "GlobalMaxPool" else "mean"
    return f"{op}<{listed(range(2, c[0].rank))}>({c[0]}, keepdim)"


@translates("Resize", "Upsample")
def resize(c: Case) -> str:
    scales = c.values(2 if c.op == "Resize" else 1)
    if c.get("mode") != "nearest" or not scales or any(scale % 1 for scale in scales):
        raise Skip("Resizing other than to the nearest element by a whole factor")
    # The op takes one factor for both axes.
    _, _, down, across = map(int, scales)
    larger = f"upsample_nearest2d<{down * across}>({c[0]})"
    return f"slice<3, 0, none, {down}>(slice<2, 0, none, {across}>({larger}))"


def moments(x: Input, axes: Sequence[int]) -> tuple[str, str]:
    """The mean and the biased variance."""
    centre = f"mean<{listed(axes)}>({x}, keepdim)"
    return centre, f"mean<{listed(axes)}>(pow({x} - {centre}, 2), keepdim)"


def normalised(c: Case, centre: str, variance: str) -> str:
    unit = f"({c[0]} - {centre}) * rsqrt({variance} + {c.get('epsilon', 1e-5)})"
    return f"{unit} * {per_channel(c[1], c[0])} + {per_channel(c[2], c[0])}"


@translates("BatchNormalization")
def batch_norm(c: Case) -> list[str]:
    if not c.get("training_mode"):
        return [normalised(c, per_channel(c[3], c[0]), per_channel(c[4], c[0]))]
    batch, kept = moments(c[0], [0, *range(2, c[0].rank)]), c.get("momentum", 0.9)
    running = [f"{c[3 + i]} * {kept} + flatten({batch[i]}) * {1 - kept}" for i in range(2)]
    return [normalised(c, *batch), *running]


@translates("InstanceNormalization")
def instance_norm(c: Case) -> str:
    return normalised(c, *moments(c[0], range(2, c[0].rank)))


@translates("MeanVarianceNormalization")
def mean_variance_norm(c: Case) -> str:
    centre, variance = moments(c[0], c.get("axes", [0, 2, 3]))
    return f"({c[0]} - {centre}) / (sqrt({variance}) + 1e-9)"


@translates("LayerNormalization")
def layer_norm(c: Case) -> list[str]:
    eps = c.get("epsilon", 1e-5)
    centre, variance = moments(c[0], range(c[0].rank)[c.get("axis", -1) :])
    return [f"layer_norm({listed(c.inputs)}, {eps})", centre, f"rsqrt({variance} + {eps})"]


@translates("LRN")
def local_response_norm(c: Case) -> str:
    size = c.get("size")
    settings = options(kernel=braced([size, 1]), stride=1, padding=braced([size // 2, 0]))
    nearby = f"avg_pool2d<{settings}>(flatten<2>({c[0]} * {c[0]}))"
    scale = f"{c.get('bias', 1.0)} + {c.get('alpha', 1e-4)} * {reshape(nearby, c[0].shape)}"
    return f"{c[0]} / pow({scale}, {c.get('beta', 0.75)})"


@translates("Dropout")
def dropout(c: Case) -> list[str]:
    training = c.values(2, [False])[0]
    ratio = c.values(1, [c.get("ratio", 0.5)])[0] if training else 0.0
    if ratio:
        raise Skip("Random results, which depend on NumPy's generator")
    kept = f"dropout({{}}, {ratio}, rng)"
    return [kept.format(c[0]), kept.format(f"ones_like({c[0]})") + " != 0"][: c.outputs]


@translates("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
def loss(c: Case) -> list[str]:
    from_logits = c.op == "SoftmaxCrossEntropyLoss"
    logs = f"log_softmax<1>({c[0]})" if from_logits else str(c[0])
    reduction, ignored = c.get("reduction", "mean"), c.get("ignore_index")
    counts = f"{c[1]} != {ignored}"

    def labels(instead: int) -> str:
        return str(c[1]) if ignored is None else f"where({counts}, {c[1]}, {instead})"

    if from_logits and reduction == "mean" and not c.optional(2):
        return [f"cross_entropy({c[0]}, {labels(-100)})", logs][: c.outputs]

    weights = f"ones<float, {listed(c[1].shape)}>()"
    if c.optional(2):
        weights = reshape(f"index_select<0>({c[2]}, flatten({labels(0)}))", c[1].shape)
    if ignored is not None:
        weights = f"where({counts}, {weights}, 0)"
    each = f"-squeeze<1>(gather<1>({logs}, unsqueeze<1>({labels(0)}))) * {weights}"
    total = {"none": each, "sum": f"sum({each})", "mean": f"sum({each}) / sum({weights})"}
    return [total[reduction], logs][: c.outputs]


def centred(values: Input, zero: Input | str | None) -> str:
    return f"(cast<int>({values}) - {zero or 0})"


def quantised(steps: str, zero: object) -> str:
    return f"cast<std::uint8_t>(clamp(round({steps}) + {zero}, 0, 255))"


@translates("QuantizeLinear", "DequantizeLinear")
def quantise(c: Case) -> str:
    scale, zero = (per_channel(v, c[0]) if v.rank else str(v) for v in (c[1], c[2]))
    if c.op == "QuantizeLinear":
        return quantised(f"{c[0]} / {scale}", zero)
    return f"{centred(c[0], zero)} * {scale}"


@translates("DynamicQuantizeLinear")
def quantise_to_fit(c: Case) -> list[str]:
    low = f"minimum(min({c[0]}), 0)"
    scale = f"((maximum(max({c[0]}), 0) - {low}) / 255)"
    zero = quantised(f"-{low} / {scale}", 0)
    return [quantised(f"{c[0]} / {scale}", zero), scale, zero]


@translates("MatMulInteger", "ConvInteger", "QLinearMatMul", "QLinearConv")
def integer_product(c: Case) -> str:
    scaled = c.op.startswith("QLinear")
    weight = c[3 if scaled else 1]
    a, b = centred(c[0], c.optional(2)), centred(weight, c.optional(5 if scaled else 3))
    product = convolve(c, weight.shape[2:], a, b) if "Conv" in c.op else f"matmul({a}, {b})"
    return quantised(f"{product} * ({c[1]} * {c[4]} / {c[6]})", c[7]) if scaled else product
