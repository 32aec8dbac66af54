"""Builds an imported model, and compares it with ONNX Runtime on the original file."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import onnx
import safetensors.numpy

from .errors import Refusal, printable
from .inputs import Choices, declared_axes, free_inputs, given_array
from .ir.sizes import LONGEST_AXIS, dims_in, lone_atom
from .ir.value import Array, Value, reachable
from .pipeline import Imported
from .unrounded import without_rounding
from .writing import weights_file

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


# Of an output's largest magnitude. Where the file rounds its activations, a last bit moves a step.
TOLERANCE, HALF_TOLERANCE, QUANTISED_TOLERANCE = 1e-4, 4e-3, 0.15
QUANTISING = {"QuantizeLinear", "DynamicQuantizeLinear"}
# Run-time dims get the first two of these sizes that the model accepts.
SIZES = (37, 64, 160, 224, 512, 1024, 3000, 16000, 7, 2, 1)
BATCHES = (2, 3, 1)

PROGRAM = """\
#include <ingot/io.hpp>
#include <iostream>

#include "{name}.hpp"

template <class T, auto... Dims>
ingot::tensor<T, Dims...> owner(ingot::view<const T, Dims...>);
template <class Result, class... Views>
std::tuple<decltype(owner(std::declval<Views>()))...> owners(Result (*)(Views...));

int main(int count, char** paths) try {{
  auto model = std::make_unique<struct ::{name}>();
  ingot::load(*model, paths[1]);
  decltype(owners(std::declval<::{name}::signature*>())) inputs;
  for (int i = 2; i < count; i += 2) {{
    ingot::load(inputs, paths[i]);
    const auto run = [&](const auto&... x) {{
      ingot::program<::{name}::signature> frozen =
          ingot::freeze<ingot::precision::full>(*model, x...);
      return frozen(x...);
    }};
    ingot::save({results}(std::apply(run, inputs)), paths[i + 1]);
  }}
}} catch (const std::exception& problem) {{
  std::cerr << problem.what() << '\\n';
  return 1;
}}
"""


def _run(*command: str | Path) -> str:
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise Refusal(f"--check needs {command[0]}, which is not installed") from None
    if result.returncode:
        shown = [line[:300] for line in result.stderr.splitlines()]
        shown = [line for line in shown if "error" in line] or shown
        raise Refusal(f"--check failed in {Path(command[0]).name}:\n" + "\n".join(shown[:10]))
    return result.stdout


def _compile(source: Path, folder: Path) -> Path:
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    flags = os.environ.get("INGOT_FLAGS")
    if flags is None:
        family = "clang" if "clang" in _run(*compiler, "--version") else "gcc"
        flags = _run("pkg-config", "--cflags", "--libs", "ingot")
        flags += _run("pkg-config", f"--variable={family}_limits", "ingot") + " -lz"
    program = source.with_suffix("")
    _run(
        *compiler,
        "-std=c++20",
        "-O2",
        "-iquote",
        folder,
        source,
        *shlex.split(flags),
        "-o",
        program,
    )
    return program


def _index_limits(imported: Imported) -> dict[Value, int]:
    """For an input that picks rows of a table, the number of rows."""
    limits: dict[Value, int] = {}
    for x in reachable(imported.graph.outputs):
        if x.op == "layer" and x.options[0] == "embedding":
            ids, rows = x.operands[0], x.options[1][0]
        elif x.op == "index_select":
            ids, rows = x.operands[1], x.operands[0].shape[x.options[0]]
        else:
            continue
        while ids.op in ("cast", "flatten", "reshape_to", "squeeze", "unsqueeze", "where"):
            ids = ids.operands[-1]
        if isinstance(rows, int):
            limits[ids] = min(rows, limits.get(ids, rows))
    return limits


def _candidate_sizes(inputs: Sequence[Value]) -> Iterator[dict[str, int]]:
    """Dims differ where they can, so that a mix-up shows. One may have to be the others' sum."""
    dims = list(dict.fromkeys(dim for x in inputs for size in x.shape for dim in dims_in(size)))
    firsts = {lone_atom(x.shape[0]) for x in inputs if x.rank > 3}
    lengths = [dim for dim in dims if "batch" not in dim.name.lower() and dim not in firsts]
    for batch, size in product(BATCHES, SIZES):
        apart = {dim: size + i * (4 if size % 2 else 32) for i, dim in enumerate(lengths)}
        sums = [apart | {dim: sum(apart.values()) - apart[dim]} for dim in apart if len(apart) > 2]
        for chosen in apart, *sums, dict.fromkeys(lengths, size):
            yield {dim.name: min(chosen.get(dim, batch), dim.bound or LONGEST_AXIS) for dim in dims}


def _random_inputs(imported: Imported, sizes: Mapping[str, int]) -> list[Array]:
    rng, limits = np.random.default_rng(0), _index_limits(imported)
    arrays = []
    for x in imported.graph.inputs:
        shape = [size if isinstance(size, int) else sizes[str(size)] for size in x.shape]
        if np.prod(shape, dtype=float) > 2**26 and not x.is_fixed:
            return []
        if "float" in x.dtype.name:
            arrays.append(np.asarray(rng.standard_normal(shape)).astype(x.dtype))
        else:
            top = limits.get(x, 2) if x.dtype.itemsize > 1 or x.dtype == bool else 128
            arrays.append(np.asarray(rng.integers(0, top, shape)).astype(x.dtype))
    return arrays


def is_mask(x: Array) -> bool:
    return x.dtype.kind in "iub" and x.max(initial=0) <= 1


def _trials(
    session: "InferenceSession",
    model: onnx.ModelProto,
    imported: Imported,
    choices: Choices,
    samples: Mapping[str, str],
) -> Iterator[tuple[list[Array], list[Array]]]:
    """Inputs that ONNX Runtime accepts, with its outputs."""
    infos = {info.name: info for info in free_inputs(model.graph)}
    if unknown := samples.keys() - (infos.keys() - choices.constants.keys()):
        raise Refusal(f"--sample {printable(min(unknown))}: the header has no such input")
    given = {
        name: given_array(infos[name], x, "--sample", choices.dims) for name, x in samples.items()
    }
    sizes = {
        str(choices.dims.get(str(axis)) or axis): size
        for name in samples
        for axis, size in zip(declared_axes(infos[name]), given[name].shape, strict=True)
    }
    names = [name for name in infos if name not in choices.constants]
    tried, is_accepted, problem = set(), False, ""
    for candidate in _candidate_sizes(imported.graph.inputs):
        if (chosen := tuple((candidate | sizes).items())) in tried:
            continue
        tried.add(chosen)
        arrays = _random_inputs(imported, dict(chosen))
        if len(arrays) != len(names):
            continue
        feeds = dict(zip(names, arrays, strict=True)) | given
        dims = dict(chosen) | {
            name: dict(chosen).get(str(n), n) for name, n in choices.dims.items()
        }
        for name, value in choices.constants.items():
            feeds[name] = given_array(infos[name], value, "--input", dims)
        try:
            expected = session.run(None, feeds)
            # A random mask may hide everything, and NaN compares nothing.
            masks = [
                name
                for name in feeds.keys() - given.keys()
                if name in names and is_mask(feeds[name])
            ]
            for fill in (0, 1):
                if masks and any(np.isnan(y).any() for y in expected):
                    feeds |= {name: np.full_like(feeds[name], fill) for name in masks}
                    expected = session.run(None, feeds)
        except Exception as error:  # ONNX Runtime's errors have no other common base.
            problem = printable(str(error), 400)
            continue
        is_accepted = True
        yield [feeds[name] for name in names], expected
    if not is_accepted:
        raise Refusal(
            f"--check found no inputs that ONNX Runtime accepts; try --sample\n  {problem}"
        )


def relative_error(got: Array, expected: Array) -> float:
    """The largest difference over the largest magnitude. Integers must be equal."""
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return np.inf
    a, b = got.astype(np.float64), expected.astype(np.float64)
    finite = np.isfinite(b)
    if got.dtype.kind in "iub" or not np.array_equal(a[~finite], b[~finite], equal_nan=True):
        return 0 if np.array_equal(got, expected) else np.inf
    difference = np.nan_to_num(np.abs(a[finite] - b[finite]), nan=np.inf).max(initial=0)
    return float(difference / (np.abs(b[finite]).max(initial=0) or 1))


def check(
    path: Path,
    model: onnx.ModelProto,
    imported: Imported,
    choices: Choices,
    samples: Mapping[str, str],
    header: Path,
) -> bool:
    try:
        import onnxruntime
    except ImportError:
        raise Refusal("--check needs ONNX Runtime: pip install onnxruntime") from None
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    # The header leaves that rounding to its precision, so both sides can go without its noise.
    rounds = any(x.op == "round" for x in reachable(imported.graph.outputs))
    ops = {node.op_type for node in model.graph.node}
    original: Path | bytes = path
    if "DynamicQuantizeLinear" in ops and not rounds:
        print("activations are not rounded, here or in ONNX Runtime")
        original = without_rounding(onnx.load(path)).SerializeToString()
    try:
        session = onnxruntime.InferenceSession(
            original, options, providers=["CPUExecutionProvider"]
        )
    except Exception as error:
        raise Refusal(
            f"--check: ONNX Runtime cannot load it: {printable(str(error), 400)}"
        ) from error
    trials = list(islice(_trials(session, model, imported, choices, samples), 2))
    tolerance = TOLERANCE
    types = [x.dtype for x in imported.header.weights.values()]
    types += [x.dtype for x in reachable(imported.graph.outputs)]
    if any("float16" in dtype.name for dtype in types):
        tolerance = HALF_TOLERANCE
    if rounds and ops & QUANTISING:
        tolerance = QUANTISED_TOLERANCE

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "check.cpp"
        results = "std::make_tuple" if len(imported.graph.outputs) == 1 else ""
        source.write_text(PROGRAM.format(name=header.stem, results=results))
        files = [(Path(scratch) / f"in{i}", Path(scratch) / f"out{i}") for i in range(len(trials))]
        for (inputs, _), (file, _) in zip(trials, files, strict=True):
            file.write_bytes(weights_file({str(i): x for i, x in enumerate(inputs)}))
        _run(
            _compile(source, header.parent),
            header.with_suffix(".safetensors"),
            *(f for pair in files for f in pair),
        )
        outputs = [safetensors.numpy.load_file(file) for _, file in files]

    agrees = True
    for (inputs, expected), got in zip(trials, outputs, strict=True):
        print("on inputs of", ", ".join(str(list(x.shape)) for x in inputs) or "none")
        for i, info in enumerate(model.graph.output):
            off = relative_error(got[str(i)], np.asarray(expected[i]))
            verdict = f"{'within' if off <= tolerance else 'NOT within'} {tolerance:g}"
            print(f"  {printable(info.name)} differs by {off:.1e} of its largest value, {verdict}")
            if got[str(i)].shape != expected[i].shape:
                print(f"  its shape is {list(got[str(i)].shape)}, not {list(expected[i].shape)}")
            agrees &= off <= tolerance
    return agrees
