"""Runs every case of the table in PyTorch, and writes the answers to expected.txt."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import case_table
import recorded
import torch
from case_table import Array, Row, Sample, Signatures, Variant

TYPES = {
    "bool": torch.bool,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
NAMES = {dtype: name for name, dtype in TYPES.items()}
REFUSALS = (RuntimeError, IndexError, ValueError, TypeError)


def total_division(divide: Callable[..., Any], a: Any, b: Any, **options: str) -> Any:
    """ingot defines what PyTorch refuses or traps on: x / 0 is 0, and the lowest / -1 wraps."""
    if a.is_floating_point() or b.is_floating_point() or a.dtype == torch.bool:
        return divide(a, b, **options)
    minus_one = b.long() == -1
    result = divide(
        torch.where(minus_one, -a, a), b.masked_fill(minus_one | (b == 0), 1), **options
    )
    return result.masked_fill(b == 0, 0)


# What a PyTorch expression in the table can name, besides its inputs.
SCOPE = (
    vars(torch)
    | TYPES
    | {
        "torch": torch,
        "F": torch.nn.functional,
        "sdpa": torch.nn.functional.scaled_dot_product_attention,
        "inf": math.inf,
        "nan": math.nan,
        "true": True,
        "false": False,
        "total_division": total_division,
    }
)


def to_torch(array: Array) -> Any:
    wide = torch.float64 if array.dtype in case_table.FLOATS else torch.int64
    return torch.tensor(array.values, dtype=wide).to(TYPES[array.dtype]).reshape(array.shape)


def from_torch(x: Any) -> Array:
    return Array(NAMES[x.dtype], tuple(x.shape), tuple(x.detach().flatten().tolist()))


def answer(variant: Variant, row: Row, sample: Sample) -> str:
    """The value and, if it has floating-point elements, its gradients."""
    inputs = {name: to_torch(x) for name, x in sample.arrays.items() if row.mentions(name)}
    variables = [inputs[name].requires_grad_() for name in variant.differentiated(row)]
    try:
        y = torch.as_tensor(eval(row.torch, SCOPE | inputs))
    except REFUSALS as error:
        # Otherwise a misspelt case would be passed over as one that PyTorch refuses.
        if variant.is_main and sample is variant.samples[0]:
            raise ValueError(f"{variant.name}: {row.torch}") from error
        return recorded.RAISES
    if not y.is_floating_point():
        return recorded.spell([from_torch(y)])
    if y.requires_grad:
        y.backward(to_torch(case_table.cotangent(NAMES[y.dtype], tuple(y.shape))))
    gradients = [torch.zeros_like(x) if x.grad is None else x.grad for x in variables]
    return recorded.spell([from_torch(x) for x in (y, *gradients)])


def result_types(table: Signatures) -> str:
    def operand(text: str) -> Any:
        if "[" not in text:
            return eval(text, dict(SCOPE))
        dtype, shape = recorded.parse_type(text)
        return torch.ones(shape, dtype=TYPES[dtype])

    def result_type(operands: dict[str, str]) -> str:
        try:
            y = eval(table.row.torch, SCOPE | {x: operand(text) for x, text in operands.items()})
        except REFUSALS:
            return "-"
        return recorded.spell_type(NAMES[y.dtype], tuple(y.shape))

    types = [result_type(operands) for operands in table.operands]
    if set(types) == {"-"}:
        raise ValueError(f"PyTorch refuses all operands of {table.row.torch}")
    return " ".join(types)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False  # its gelu turns infinity into NaN
    answers = {
        variant.key(row, sample): answer(variant, row, sample)
        for variant in case_table.variants()
        for row in variant.rows
        for sample in variant.samples
    }
    answers |= {table.key(): result_types(table) for table in case_table.signatures()}
    recorded.write(torch.__version__, answers)
    print(f"{len(answers)} answers from PyTorch {torch.__version__} are in {recorded.PATH}")


if __name__ == "__main__":
    main()
