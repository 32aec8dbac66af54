"""Reads the case table in cases/, whose format README.md describes, and draws its inputs."""

import hashlib
import math
import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent

FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGERS = {"u8": (0, 255)} | {
    f"i{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)
}
DTYPES = ["bool", *INTEGERS, *FLOATS]

# A grid of several operands has room for only the first few.
FLOAT_EDGES = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1.0, -1.0, 2.0, -2.5, 0.5, -3.0, 1000.0]
FLOAT_EDGES += [-1000.0, 1.5, -0.5, 2.5, 20.0, 21.0, -40.0, 1e-20, -1e-20, 1e300, -1e300, 5e-324]

Number = float | int
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Array:
    dtype: str
    shape: Shape
    values: tuple[Number, ...]


@dataclass(frozen=True)
class Input:
    dtype: str
    dims: tuple[str, ...]  # each a number or a name
    kind: str = "real"
    bound: str = ""  # of indices


@dataclass(frozen=True)
class Row:
    ingot: str
    torch: str
    flags: frozenset[str]

    def mentions(self, name: str) -> bool:
        code = re.sub(r'"[^"]*"', "", self.ingot)
        return re.search(rf"(?<![\w.]){name}\b", code) is not None


@dataclass(frozen=True)
class Sample:
    label: str
    flavour: str
    sizes: dict[str, int]
    arrays: dict[str, Array]


@dataclass(frozen=True)
class Variant:
    """Rows with one list of input types, so that one compiled function serves all the samples."""

    topic: str
    name: str
    backend: str
    inputs: dict[str, Input]
    samples: list[Sample]
    rows: list[Row]
    gradients: bool
    is_main: bool

    def differentiated(self, row: Row) -> list[str]:
        if not self.gradients:
            return []
        return [x for x, i in self.inputs.items() if i.dtype in FLOATS and row.mentions(x)]

    def key(self, row: Row, sample: Sample) -> str:
        """Names PyTorch's answer by all that it depends on."""
        arrays = {x: array for x, array in sample.arrays.items() if row.mentions(x)}
        return digest(row.torch, arrays, self.differentiated(row), cotangent("f64", (8,)))


@dataclass(frozen=True)
class Signatures:
    """A row whose result type is checked for each of many lists of operands."""

    row: Row
    operands: list[dict[str, str]]  # each `f32[2,3]`, or a literal number

    def key(self) -> str:
        return digest(self.row.torch, self.operands)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


class Dice:
    """Uses only `random()`, whose sequence Python promises not to change."""

    def __init__(self, seed: str) -> None:
        self.source = random.Random(seed)

    def below(self, count: int) -> int:
        return int(self.source.random() * count)

    def pick(self, options: list[Any], count: int) -> list[Any]:
        return [options[self.below(len(options))] for _ in range(count)]

    def shuffled(self, items: range) -> list[int]:
        return sorted(items, key=lambda _: self.source.random())


def cotangent(dtype: str, shape: Shape) -> Array:
    """The weights of the sum that is differentiated."""
    weights = [k / 4 for k in range(-8, 9) if k]
    return Array(dtype, shape, tuple(Dice("cotangent").pick(weights, math.prod(shape))))


def edges_of(dtype: str) -> list[Number]:
    if dtype in FLOATS:
        return list(FLOAT_EDGES)
    if dtype == "bool":
        return [0, 1]
    low, high = INTEGERS[dtype]
    return [x for x in dict.fromkeys([0, 1, high, low, -1, 2, -7, 3, high - 1, 100]) if x >= low]


def ordinary(spec: Input, count: int, dice: Dice, pool: list[int], ties: bool) -> list[Number]:
    if spec.dtype == "bool":
        return dice.pick([0, 1], count)
    if spec.dtype in INTEGERS:
        return dice.pick([x for x in range(-4, 6) if x >= INTEGERS[spec.dtype][0]], count)
    if ties:
        return dice.pick([-1.0, 0.0, -0.0, 1.0, 1.0, 2.0], count)
    return [pool.pop() / 256 for _ in range(count)]


def draw(inputs: dict[str, Input], flavour: str, sizes: dict[str, int]) -> dict[str, Array]:
    dice = Dice(flavour)
    # Odd numerators, each used once, keep smooth samples away from ties and corners.
    pool = [k for k in dice.shuffled(range(-541, 542, 2)) if abs(k) > 30]
    operands = [name for name, spec in inputs.items() if spec.kind != "ids"]
    arrays = {}
    for name, spec in inputs.items():
        shape = tuple(sizes[dim] if dim in sizes else int(dim) for dim in spec.dims)
        count = math.prod(shape)
        values: list[Number]
        if spec.kind == "ids":
            bound = sizes[spec.bound] if spec.bound in sizes else int(spec.bound)
            values = [dice.below(bound) for _ in range(count)]
            if flavour in ("above", "below"):
                values[-1] = bound if flavour == "above" else -1
        elif flavour == "grid":
            edges = edges_of(spec.dtype)[: round(count ** (1 / len(operands)))]
            period = len(edges) ** operands.index(name)
            values = [edges[i // period % len(edges)] for i in range(count)]
        else:
            values = ordinary(spec, count, dice, pool, flavour == "ties")
            if spec.kind == "positive":
                values = [abs(x) for x in values]
            if name == operands[0] and flavour in ("nan", "inf", "limits"):
                special = edges_of(spec.dtype)[:4]
                if spec.dtype in FLOATS:
                    special = {"nan": special[:1], "inf": special[1:3]}.get(flavour, special[:3])
                for i, at in enumerate(dice.shuffled(range(count))[: min(1 + count // 6, 4)]):
                    values[at] = special[-1 - i % len(special)]
            elif flavour not in ("smooth", "ties", "nan", "inf", "limits", "above", "below"):
                raise ValueError(f"no sample is called {flavour}")
        arrays[name] = Array(spec.dtype, shape, tuple(values))
    return arrays


def parse_inputs(text: str, dtype: str, scalars: bool) -> dict[str, Input]:
    inputs = {}
    for name, kind, bound, axes in re.findall(r"(\w+): (\w+)(?:<(\w+)>)?\[(.*?)\]", text):
        dims = () if scalars else tuple(re.findall(r"\w+", axes))
        if bound:
            inputs[name] = Input("i64" if kind == "ids" else kind, dims, "ids", bound)
        else:
            inputs[name] = Input(kind, dims) if kind in DTYPES else Input(dtype, dims, kind)
    return inputs


def parse_rows(text: str) -> list[Row]:
    known = {"relative", "any_zero", "loose_gradient", "no_slopes", "main_only"}
    known |= {f"not_{dtype}" for dtype in DTYPES}
    rows = []
    for line in re.sub(r"\n\s+=>", " =>", text).splitlines():
        code, *flags = (part.strip() for part in line.split("#")[0].split(" @"))
        if not known.issuperset(flags):
            raise ValueError(f"unknown flag in: {line}")
        if code:
            ingot, _, torch = (part.strip() for part in code.partition("=>"))
            rows.append(Row(ingot, torch or ingot, frozenset(flags)))
    return rows


def parse_sizes(text: str) -> dict[str, int]:
    return {name: int(size) for name, size in re.findall(r"(\w+)=(\d+)", text)}


def parse_sample(text: str, family: dict[str, Any], inputs: dict[str, Input]) -> Sample:
    flavour = next((word for word in text.split() if "=" not in word), "smooth")
    sizes = parse_sizes(family.get("sizes", "")) | parse_sizes(text)
    given = family.get("given", {}).get(flavour)
    arrays = draw(inputs, "smooth" if given else flavour, sizes)
    for name, values in (given or {}).items():
        if len(values) != len(arrays[name].values):
            raise ValueError(f"{flavour}: {name} needs {len(arrays[name].values)} values")
        arrays[name] = Array(arrays[name].dtype, arrays[name].shape, tuple(values))
    return Sample(text.strip(), flavour, sizes, arrays)


def variants_of(topic: str, name: str, family: dict[str, Any]) -> Iterator[Variant]:
    known = {"inputs", "sizes", "given", "ops", "samples", "eager", "shapes", "scalars", "dtypes"}
    if unknown := family.keys() - known - {"dtype_samples", "dtype_gradients", "on_cpu"}:
        raise ValueError(f"{topic}.{name}: unknown keys {unknown}")

    def variant(suffix: str, samples: str, dtype: str = "f64") -> Variant:
        inputs = parse_inputs(family.get("inputs", ""), dtype, scalars=suffix == "rank 0")
        left_out = {f"not_{dtype}", "main_only" if suffix else ""}
        on_cpu = suffix in ["", *family.get("on_cpu", "").split()]
        backend = "eager" if family.get("eager") else "cpu" if on_cpu else "eigen"
        return Variant(
            topic,
            f"{name}, {suffix}" if suffix else name,
            backend,
            inputs,
            [parse_sample(text, family, inputs) for text in samples.split(";")],
            [row for row in parse_rows(family["ops"]) if not row.flags & left_out],
            gradients=backend != "eager" and (dtype == "f64" or "dtype_gradients" in family),
            is_main=not suffix,
        )

    yield variant("", family.get("samples", "smooth; ties; nan; inf"))
    for samples in family.get("shapes", []):
        yield variant("run-time" if ";" in samples else samples, samples)
    if family.get("scalars"):
        yield variant("rank 0", "smooth; nan")
    groups = {"all": DTYPES[:-1], "floats": FLOATS[:-1], "integers": list(INTEGERS)}
    for word in family.get("dtypes", "").split():
        for dtype in groups.get(word, [word]):
            yield variant(dtype, family.get("dtype_samples", "smooth; limits"), dtype)


def topics() -> dict[str, dict[str, Any]]:
    paths = sorted((FOLDER / "cases").glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text()) for path in paths}


def variants(only: str = "") -> list[Variant]:
    return [
        variant
        for topic, families in topics().items()
        if topic != "types" and only in ("", topic)
        for name, family in families.items()
        for variant in variants_of(topic, name, family)
    ]


def signatures() -> list[Signatures]:
    groups = {
        "tensors": [f"{dtype}[2]" for dtype in DTYPES],
        "scalars": [f"{dtype}[]" for dtype in DTYPES],
        "numbers": ["true", "1", "1.0"],
    }
    result = []
    for family in topics()["types"].values():
        lists: list[dict[str, str]] = []
        for choices in family["operands"]:
            product: list[dict[str, str]] = [{}]
            for name, words in choices.items():
                options = [x for word in words.split() for x in groups.get(word, [word])]
                product = [chosen | {name: x} for chosen in product for x in options]
            lists += product
        result += [Signatures(row, lists) for row in parse_rows(family["ops"])]
    return result
