"""Writes the ONNX ops that make, move or index tensors in ingot's public API."""

from itertools import zip_longest
from math import prod

from onnx_case import Case, Input, Skip, element_type, listed
from translation import NO_SUCH_MODE, move_axis, reshape, translates, unsqueeze


@translates("Constant")
def literal(c: Case) -> str:
    value = c.get("value")
    rows = str(value.tolist()).replace("[", "{").replace("]", "}")
    return f"tensor<float, {listed(value.shape)}>{rows}"


@translates("ConstantOfShape")
def constant_of_shape(c: Case) -> str:
    value = c.get("value")
    element = {"float32": "float", "int32": "std::int32_t"}[value.dtype.name]
    return f"full<{listed([element, *c.values(0)])}>({value.item()})"


@translates("EyeLike")
def eye_like(c: Case) -> str:
    element = element_type(c.get("dtype")) if c.get("dtype") else c[0].element
    (rows, columns), k = c[0].shape, c.get("k", 0)
    square = f"eye<{element}, {max(rows + k, columns)}>()"
    return f"slice<1, 0, {columns}>(slice<0, {k}, {k + rows}>({square}))"


@translates("Range")
def count(c: Case) -> str:
    (start,), (limit,), (step,) = (c.values(slot) for slot in range(3))
    return f"{c[0]} + arange<{c[0].element}, {int(-((start - limit) // step))}>() * {c[2]}"


@translates("Shape")
def shape_of(c: Case) -> str:
    axes = range(c[0].rank)[c.get("start") : c.get("end")]
    return f"stack<0>({listed(f'size<{axis}>({c[0]})' for axis in axes)})"


@translates("Reshape")
def reshape_op(c: Case) -> str:
    copies = not c.get("allowzero")
    return reshape(
        c[0], [c[0].shape[i] if copies and n == 0 else n for i, n in enumerate(c.values(1))]
    )


@translates("Flatten")
def flatten(c: Case) -> str:
    axis = len(c[0].shape[: c.get("axis", 1)])
    if axis == c[0].rank:
        return unsqueeze(f"flatten({c[0]})", [1])
    tail = f"flatten<{axis}>({c[0]})"
    return f"flatten<0, {axis - 1}>({tail})" if axis else unsqueeze(tail, [0])


@translates("Squeeze")
def squeeze(c: Case) -> str:
    (axis,) = c.values(1)
    return f"squeeze<{axis}>({c[0]})"


@translates("Unsqueeze")
def unsqueeze_op(c: Case) -> str:
    return unsqueeze(c[0], sorted(c.values(1, c.get("axes", []))))


@translates("Transpose")
def transpose(c: Case) -> str:
    return f"permute<{listed(c.get('perm', range(c[0].rank)[::-1]))}>({c[0]})"


@translates("Expand")
def expand(c: Case) -> str:
    pairs = zip_longest(reversed(c.values(1)), reversed(c[0].shape), fillvalue=1)
    return f"expand<{listed([max(pair) for pair in pairs][::-1])}>({c[0]})"


@translates("Tile")
def tile(c: Case) -> str:
    pairs = list(zip(c.values(1), c[0].shape, strict=True))
    spaced = unsqueeze(c[0], range(0, 2 * c[0].rank, 2))
    repeated = f"expand<{listed(n for pair in pairs for n in pair)}>({spaced})"
    return reshape(repeated, [prod(pair) for pair in pairs])


@translates("Concat")
def concat(c: Case) -> str:
    return f"concat<{c.get('axis')}>({listed(c.inputs)})"


@translates("Split")
def split(c: Case) -> list[str]:
    axis, sizes = c.get("axis", 0), c.values(1, c.get("split", []))
    if not sizes:
        return [f"std::get<{i}>(chunk<{c.outputs}, {axis}>({c[0]}))" for i in range(c.outputs)]
    return [f"narrow<{axis}, {n}>({c[0]}, {sum(sizes[:i])})" for i, n in enumerate(sizes)]


@translates("Slice")
def slice_op(c: Case) -> str:
    x, count = str(c[0]), len(c.values(1))
    axes, steps = c.values(3, range(count)), c.values(4, [1] * count)
    for arguments in zip(axes, c.values(1), c.values(2), steps, strict=True):
        x = f"slice<{listed(arguments)}>({x})"
    return x


@translates("Pad")
def pad(c: Case) -> str:
    x, amounts, mode = str(c[0]), c.values(1, c.get("pads", [])), c.get("mode", "constant")
    for axis, n in enumerate(c[0].shape):
        before, after = amounts[axis], amounts[axis + c[0].rank]
        if not before and not after:
            continue
        if mode == "constant":
            x = f"pad<{axis}, {before}, {after}>({x}, {c.optional(2) or c.get('value', 0)})"
        else:
            at = f"(arange<int, {before + n + after}>() - {before})"
            edge, mirror = f"clamp({at}, 0, {n - 1})", f"{n - 1} - abs({n - 1} - abs({at}))"
            x = f"index_select<{axis}>({x}, {edge if mode == 'edge' else mirror})"
    return x


@translates("DepthToSpace")
def depth_to_space(c: Case) -> str:
    (n, depth, h, w), b = c[0].shape, c.get("blocksize")
    if c.get("mode", "DCR") == "DCR":
        blocks = f"permute<0, 3, 4, 1, 5, 2>({reshape(c[0], [n, b, b, -1, h, w])})"
    else:
        blocks = f"permute<0, 1, 4, 2, 5, 3>({reshape(c[0], [n, -1, b, b, h, w])})"
    return reshape(blocks, [n, depth // b // b, h * b, w * b])


@translates("SpaceToDepth")
def space_to_depth(c: Case) -> str:
    (n, depth, h, w), b = c[0].shape, c.get("blocksize")
    blocks = reshape(c[0], [n, depth, h // b, b, w // b, b])
    return f"flatten<1, 3>(permute<0, 3, 5, 1, 2, 4>({blocks}))"


@translates("Trilu")
def triangle(c: Case) -> str:
    return f"{'triu' if c.get('upper', 1) else 'tril'}<{listed(c.values(1))}>({c[0]})"


def from_start(ids: Input, size: int) -> str:
    """ONNX counts a negative index from the end, where ingot reports it."""
    whole = str(ids) if "int" in ids.element else f"cast<int>({ids})"
    return f"remainder({whole}, {size})" if min(ids.values()) < 0 else whole


@translates("Gather")
def gather(c: Case) -> str:
    axis, shape = c.get("axis", 0), c[0].shape
    picked = f"index_select<{axis}>({c[0]}, flatten({from_start(c[1], shape[axis])}))"
    return reshape(picked, [*shape[:axis], *c[1].shape, *shape[axis + 1 :]])


@translates("GatherElements")
def gather_elements(c: Case) -> str:
    axis = c.get("axis", 0)
    return f"gather<{axis}>({c[0]}, {from_start(c[1], c[0].shape[axis])})"


@translates("GatherND")
def gather_nd(c: Case) -> str:
    batch, depth = c.get("batch_dims", 0), c[1].shape[-1]
    rows = f"arange<int, {prod(c[0].shape[:batch])}>()"
    position = reshape(rows, [*c[0].shape[:batch], *[1] * (c[1].rank - 1 - batch)])
    for i in range(depth):
        position = f"({position} * {c[0].shape[batch + i]} + select<-1, {i}>({c[1]}))"
    picked = f"index_select<0>(flatten<0, {batch + depth - 1}>({c[0]}), flatten({position}))"
    return reshape(picked, [*c[1].shape[:-1], *c[0].shape[batch + depth :]])


@translates("ReverseSequence")
def reverse_prefixes(c: Case) -> str:
    axis = c.get("time_axis")
    time, length = unsqueeze(f"arange_like<{axis}>({c[0]})", [1 - axis]), unsqueeze(c[1], [axis])
    return f"gather<{axis}>({c[0]}, where({time} < {length}, {length} - 1 - {time}, {time}))"


@translates("Scatter", "ScatterElements", "ScatterND")
def scatter(c: Case) -> str:
    axis, reduction = c.get("axis", 0), c.get("reduction")
    ids = from_start(c[1], c[0].shape[axis])
    if c.op == "ScatterND":
        ids = f"expand<{listed(c[2].shape)}>({reshape(ids, [-1] + [1] * (c[2].rank - 1))})"
    if reduction == "mul":
        raise Skip(NO_SUCH_MODE)
    if reduction == "add":
        return f"scatter_add<{axis}>({c[0]}, {ids}, {c[2]})"
    added = f"scatter_add<{axis}>(zeros_like({c[0]}), {ids}, {{}})"
    return f"where({added.format(f'ones_like({c[2]})')} > 0, {added.format(c[2])}, {c[0]})"


@translates("OneHot")
def one_hot(c: Case) -> str:
    depth = int(c.values(1)[0])
    hot = f"one_hot<{depth}>({from_start(c[0], depth)})"
    hot = move_axis(hot, c[0].rank + 1, -1, c.get("axis", -1))
    return f"where({hot} == 1, select<0, 1>({c[2]}), select<0, 0>({c[2]}))"
