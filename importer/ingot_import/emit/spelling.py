"""Spells numbers, types and template arguments in C++."""

from collections.abc import Iterable

import numpy as np

from ..ir.value import ELEMENT_TYPES, FLOAT, Array, Value, computed_as


def listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def literal(x: Array | np.generic) -> str:
    """The shortest text that gives the same number back."""
    if x.dtype == bool:
        return "true" if x else "false"
    if x.dtype.kind in "iu":
        return "std::numeric_limits<std::int64_t>::min()" if x == -(2**63) else str(x)
    dtype = computed_as(x.dtype)
    number = dtype.type(x)
    if np.isfinite(number):
        text = str(number)
        return text.removesuffix(".0") if 0 < abs(number) < 2**24 or text == "0.0" else text
    limits = f"std::numeric_limits<{ELEMENT_TYPES[dtype.name]}>"
    return (
        f"{limits}::quiet_NaN()"
        if np.isnan(number)
        else f"{'-' * bool(number < 0)}{limits}::infinity()"
    )


def argument(option: object) -> str:
    match option:
        case None:
            return "none"
        case np.dtype():
            return ELEMENT_TYPES[option.name]
        case dict():
            return "{" + listed(f".{name} = {argument(x)}" for name, x in option.items()) + "}"
        case tuple():
            return "{" + listed(map(argument, option)) + "}"
        case bool() | np.generic():
            return literal(np.asarray(option))
    return str(option)


def template(name: str, options: Iterable[object]) -> str:
    given = list(options)
    while given and isinstance(given[-1], dict) and not given[-1]:
        given.pop()
    return f"{name}<{listed(map(argument, given))}>" if given else name


def member_type(x: Value) -> str:
    if x.op == "layer":
        name, sizes, tensors = x.options
        stored = next(iter(tensors.values())).dtype
        return template(f"nn::{name}", (*sizes, stored) if stored != FLOAT else sizes)
    is_trained = x.is_float and x.is_weight and not x.is_buffer
    return template("tensor" if is_trained else "nn::buffer", (x.array.dtype, *x.shape))
