R"""(What an op takes and gives: checks the arguments of a call, and sizes its outputs.

export.hpp includes the Python files of this folder as strings, and runs them as one module.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

FIRST_SYMBOL = 1 << 62  # as in graph/size_table.hpp

Array: TypeAlias = Any  # of any framework
Size: TypeAlias = Any  # an int, one of PyTorch's symbolic ones, or None if it is not known yet


class Given(NamedTuple):
    """A tensor that was passed. Its shape is None if not even the rank is known yet."""

    dtype: str
    shape: Sequence[Size] | None
    device: str = "cpu"


class Pass:
    """A compiled function of flat inputs and outputs; see passes.hpp."""

    def __init__(
        self,
        inputs: list[tuple[str, list[int]]],
        outputs: list[tuple[str, list[int]]],
        terms: list[tuple[str, int, int, str, int]],
        run: Callable[[list[Any]], None],
    ) -> None:
        self.inputs, self.outputs, self.terms, self.run = inputs, outputs, terms, run

    def spell(self, port: int) -> str:
        dtype, sizes = self.inputs[port]
        axes = (str(n) if n < FIRST_SYMBOL else self.terms[n - FIRST_SYMBOL][3] for n in sizes)
        return f"{dtype}[{', '.join(axes)}]"

    def bind(self, given: Sequence[Given | None], names: Sequence[str]) -> dict[int, Size] | str:
        """The size of each dim, or else what is wrong with a shape. A number is given as None."""
        dims: dict[int, Size] = {}
        first: dict[int, str] = {}
        for port, x in enumerate(given):
            if x is None or x.shape is None:
                continue
            name, wanted = names[port], self.inputs[port][1]
            if len(x.shape) != len(wanted) or any(
                n < FIRST_SYMBOL and size is not None and size != n
                for n, size in zip(wanted, x.shape, strict=True)
            ):
                return f"'{name}' has the shape {list(x.shape)}, but must be {self.spell(port)}"
            for n, size in zip(wanted, x.shape, strict=True):
                if n < FIRST_SYMBOL or size is None:
                    continue
                _, _, _, dim, bound = self.terms[n - FIRST_SYMBOL]
                if n not in dims:
                    dims[n], first[n] = size, name
                elif dims[n] != size:
                    return f"dim \"{dim}\" is {size} in '{name}', but {dims[n]} in '{first[n]}'"
                if bound and size > bound:
                    return f"dim \"{dim}\" is {size} in '{name}', over its bound of {bound}"
        return dims

    def results(
        self,
        dims: dict[int, Size],
        least: Callable[[Size, Size], Size] = min,
        most: Callable[[Size, Size], Size] = max,
    ) -> list[tuple[str, list[Size]]]:
        """The type and shape of each output. `run` reports the sizes that make no sense."""

        def size(n: int) -> Size:
            if n < FIRST_SYMBOL:
                return n
            kind, left, right, _, _ = self.terms[n - FIRST_SYMBOL]
            if kind == "variable":
                return dims.get(n)
            a, b = size(left), size(right)
            if a is None or b is None:
                return None
            if kind == "quotient":
                return a // b if b != 0 else 0
            if kind in ("least", "most"):
                return least(a, b) if kind == "least" else most(a, b)
            return a + b if kind == "sum" else a * b

        def extent(n: int) -> Size:
            value = size(n)
            return value if value is None or value >= 0 else 0

        return [(dtype, [extent(n) for n in sizes]) for dtype, sizes in self.outputs]


class Signature(NamedTuple):
    forward: Pass
    backward: Pass | None  # None if nothing has a gradient


class Overloads:
    """An op's signatures. They differ only in the element types and shapes of their tensors."""

    def __init__(self, name: str, names: list[str], kinds: tuple[str, ...], results: int) -> None:
        self.name, self.names, self.kinds, self.results = name, names, kinds, results
        self.signatures: list[Signature] = []

    def choose(self, given: Sequence[Given | None]) -> tuple[Signature, dict[int, Size]]:
        """The first signature that takes these arguments, and its dims."""
        fitting = self.signatures
        for port, x in enumerate(given):
            if x is None:
                continue
            which = f"{self.name}: '{self.names[port]}'"
            if x.device != "cpu":
                raise ValueError(f"{which} is on the device {x.device}, but must be on the CPU")
            offered = [each.forward.inputs[port][0] for each in fitting]
            if x.dtype not in offered:
                wanted = " or ".join(dict.fromkeys(offered))
                raise TypeError(f"{which} has the dtype {x.dtype}, but must be {wanted}")
            fitting = [s for s, dtype in zip(fitting, offered, strict=True) if dtype == x.dtype]
        problems = []
        for signature in fitting:
            dims = signature.forward.bind(given, self.names)
            if not isinstance(dims, str):
                return signature, dims
            problems.append(dims)
        raise ValueError(f"{self.name}: {'; or '.join(problems)}")

    def plan(self, given: Sequence[Given | None], backward: bool) -> tuple[Pass, dict[int, Size]]:
        """The pass that takes these inputs, and its dims."""
        signature, dims = self.choose(given[: len(self.names)])
        if not backward:
            return signature.forward, dims
        assert signature.backward
        names = self.names + [f"output {i}" for i in range(len(signature.forward.outputs))]
        bound = signature.backward.bind(given, names)
        if isinstance(bound, str):
            raise ValueError(f"{self.name}, backward: {bound}")
        return signature.backward, bound

    def takes_gradient(self, signature: Signature) -> list[bool]:
        """For each argument, whether the backward pass gives it a gradient."""
        return [
            signature.backward is not None and kind == "Tensor" and "float" in dtype
            for kind, (dtype, _) in zip(self.kinds, signature.forward.inputs, strict=True)
        ]


# )"""
