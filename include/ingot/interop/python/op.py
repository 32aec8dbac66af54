R"""(The object that `export_op` adds to a module, which hands each call to its framework."""

import contextlib
import keyword
import numbers
import sys
import threading
from collections.abc import Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from import_hook import when_imported
    from signature import Array, Given, Overloads, Pass, Signature
    from tensorflow_op import call_tensorflow
    from torch_op import check_torch, define_torch_op

OVERLOADS: "dict[str, Overloads]" = {}
TORCH_OPS: dict[str, Any] = {}
REGISTERING = threading.Lock()


def register_with_torch(name: str) -> None:
    import torch  # noqa: F401 - a thread that is still importing it will need the lock

    with REGISTERING:
        if name not in TORCH_OPS:
            TORCH_OPS[name] = define_torch_op(OVERLOADS[name], name)


# What torch.compiler.assume_constant_result does: torch.compile runs it, and does not trace it.
register_with_torch._dynamo_marked_constant = True  # type: ignore[attr-defined]


def offer_to_torch(name: str) -> None:
    """Registers ahead of any call, since a graph that PyTorch loads looks its ops up by name."""
    # An op that PyTorch refuses must not fail an import. Its first call tries again, and says why.
    with contextlib.suppress(Exception):
        register_with_torch(name)


def call_numpy(op: "Overloads", given: Sequence[Any]) -> list[Any]:
    import numpy as np

    inputs = [
        np.require(np.asarray(x), x.dtype.newbyteorder("="), ["C", "A"])
        if hasattr(x, "shape")
        else x
        for x in given
    ]
    described = [Given(x.dtype.name, x.shape) if hasattr(x, "shape") else None for x in inputs]
    chosen, dims = op.plan(described, backward=False)
    outputs = [np.empty(shape, dtype) for dtype, shape in chosen.results(dims)]
    chosen.run(inputs + outputs)
    return outputs


def is_boolean(x: object) -> bool:
    """NumPy's bool, unlike its other numbers, is of none of Python's classes."""
    return isinstance(x, bool) or ("numpy" in sys.modules and type(x) is sys.modules["numpy"].bool_)


class Op:
    """A function of ingot. Its results are of the framework that its arguments are of."""

    def __init__(self, module: str, overloads: "Overloads") -> None:
        self.__module__, self.__name__ = module, overloads.name
        self._overloads, self._namespace = overloads, module.replace(".", "_")
        self._torch_name = f"{self._namespace}::{overloads.name}"
        OVERLOADS[self._torch_name] = overloads

    def __reduce__(self) -> str:
        return self.__name__

    def __repr__(self) -> str:
        op = self._overloads
        return "\n".join(
            "{}({})".format(
                op.name,
                ", ".join(
                    f"{name}: {forward.spell(i) if kind == 'Tensor' else kind}"
                    for i, (name, kind) in enumerate(zip(op.names, op.kinds, strict=True))
                ),
            )
            for forward, _ in op.signatures
        )

    @property
    def torch_op(self) -> "Array":
        """The custom op, for torch.library. After the results it returns what the body saves."""
        register_with_torch(self._torch_name)
        return TORCH_OPS[self._torch_name]

    def __call__(self, /, *positional: "Array", **named: "Array") -> "Array":
        op = self._overloads
        rest = op.names[len(positional) :]
        if len(positional) > len(op.names) or sorted(named) != sorted(rest):
            raise TypeError(f"{op.name}: takes the arguments {', '.join(op.names)}, each once")
        given = [*positional, *(named[name] for name in rest)]

        torch, tf = sys.modules.get("torch"), sys.modules.get("tensorflow")
        if torch is not None and any(isinstance(x, torch.Tensor) for x in given):
            arguments = self._checked(given, (torch.Tensor,), "a torch.Tensor")
            check_torch(op, arguments)
            register_with_torch(self._torch_name)
            outputs = getattr(getattr(torch.ops, self._namespace), op.name)(*arguments)
            if isinstance(outputs, torch.Tensor):
                return outputs
        else:
            import numpy as np

            arrays = (np.ndarray, np.generic)
            if tf is not None and any(tf.is_tensor(x) for x in given):
                tensors = (tf.Tensor, *(type(x) for x in given if tf.is_tensor(x)), *arrays)
                outputs = call_tensorflow(op, self._checked(given, tensors, "a tensor"))
            else:
                outputs = call_numpy(op, self._checked(given, arrays, "an array or a tensor"))
        return outputs[0] if op.results == 1 else tuple(outputs[: op.results])

    def _checked(self, given: list[Any], tensors: tuple[type, ...], tensor: str) -> list[Any]:
        """The arguments, with each number as the Python type of its parameter."""
        op, result = self._overloads, []
        for name, kind, x in zip(op.names, op.kinds, given, strict=True):
            if kind == "Tensor" and isinstance(x, tensors):
                result.append(x)
            elif kind == "float" and isinstance(x, numbers.Real):
                result.append(float(x))
            elif kind == "int" and isinstance(x, numbers.Integral):
                if not -(2**63) <= int(x) < 2**63:
                    raise OverflowError(f"{op.name}: '{name}' does not fit 64 bits")
                result.append(int(x))
            elif kind == "bool" and is_boolean(x):
                result.append(bool(x))
            else:
                wanted = tensor if kind == "Tensor" else f"a Python {kind}"
                raise TypeError(f"{op.name}: '{name}' must be {wanted}, not {type(x).__name__}")
        return result


def export(
    module: ModuleType,
    name: str,
    names: list[str],
    kinds: tuple[str, ...],
    results: int,
    forward: tuple[Any, ...],
    backward: tuple[Any, ...] | None,
) -> None:
    for word in (name, *names):
        if not word.isidentifier() or keyword.iskeyword(word) or names.count(word) > 1:
            raise ValueError(f"ingot::export_op: '{word}' is no Python name, or is given twice")
    if not hasattr(module, name):
        setattr(module, name, Op(module.__name__, Overloads(name, names, kinds, results)))
    signature = Signature(Pass(*forward), Pass(*backward) if backward else None)
    op = getattr(getattr(module, name), "_overloads", None)
    if (
        op is None
        or (op.names, op.kinds, op.results) != (names, kinds, results)
        or any(
            len(each.forward.outputs) != len(signature.forward.outputs) for each in op.signatures
        )
    ):
        raise ValueError(
            f"ingot::export_op: {module.__name__}.{name} exists already; another signature may "
            "differ only in the element types and shapes of its tensors"
        )
    op.signatures.append(signature)
    if len(op.signatures) == 1:
        torch_name = getattr(module, name)._torch_name
        when_imported("torch", lambda: offer_to_torch(torch_name))


# )"""
