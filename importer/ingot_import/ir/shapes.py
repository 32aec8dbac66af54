"""Makes sizes agree, and says what to do where they cannot."""

from ..errors import Obstacle
from .sizes import Dim, Formula, Shape, Size, dims_in, formula, highest, lone_atom


class NeedsFixedSize(Obstacle):
    def __init__(self, reason: str, *sizes: Size) -> None:
        self.dims = sorted({dim.name for size in sizes for dim in dims_in(size)})
        super().__init__(reason, "try " + " ".join(f"--dim {name}=N" for name in self.dims))


class Implied(NeedsFixedSize):
    """The graph works only if a dim has this size, so the import starts again with that."""

    def __init__(self, dim: Dim, size: Size) -> None:
        super().__init__(f"it needs {dim} to be {size}", formula(dim), size)
        self.dim, self.size = dim, size


def fixed(size: Size, what: str) -> int:
    if isinstance(size, Formula):
        raise NeedsFixedSize(f"{what} must be fixed, and is {size}", size)
    return size


def common(a: Size, b: Size) -> Size:
    """The size of two axes that must be equal. ingot compares run-time sizes at each call."""
    if a == b:
        return a
    # Of two dims, the one with the lower bound stays.
    for one, other in sorted([(b, a), (a, b)], key=lambda pair: -highest(pair[0])):
        dim = lone_atom(one)
        if isinstance(dim, Dim) and (isinstance(other, int) or isinstance(lone_atom(other), Dim)):
            if isinstance(other, int) and other > (dim.bound or other):
                raise Obstacle(f"it needs {dim} to be {other}, which is past its bound")
            raise Implied(dim, other)
    if isinstance(a, Formula) and isinstance(b, Formula):
        return min(a, b, key=lambda size: len(size.text))
    if isinstance(a, int) and isinstance(b, int):
        raise Obstacle(f"axes of sizes {a} and {b} must be equal", "check each --dim and --input")
    raise NeedsFixedSize(f"axes of sizes {a} and {b} must be equal", a, b)


def broadcast(*shapes: Shape) -> Shape:
    result: list[Size] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis, size in enumerate(shape, len(result) - len(shape)):
            if size != 1:
                result[axis] = size if result[axis] == 1 else common(result[axis], size)
    return tuple(result)
