"""Imports, builds and runs ONNX's test data: run_cases.py DATA PAGE COMPILER...

PAGE must give the number of cases that pass, and of those that do not for each reason. CASES in the
environment is a regular expression that picks some cases, and then the page is not read.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from ingot_import.inputs import Choices, declared_axes, free_inputs
from ingot_import.pipeline import import_model
from ingot_import.report import Blocked
from ingot_import.translate.node import NeedsConstant
from ingot_import.writing import weights_file
from onnx import numpy_helper

PASS, LEAST_PASSING = "**Pass**", 900
MODELS_PER_UNIT = 36  # Sanitized clang takes over 13 GB for a hundred.

# By what the importer reports. An obstacle that is not listed fails the test.
REASONS = {
    "Strings, and unsigned integers wider than 8 bits": "no element type|StringNormalizer|TfIdf",
    "Sequences and optional values as inputs, outputs or state": (
        "is a sequence|sequence cannot|for sequences|Optional|SequenceMap"
    ),
    "Results whose size depends on the data": "shape depends on data",
    "Random results": "is random",
    "Optimisers and gradients": "ai.onnx.preview.training",
    "Ops with no translation: `MelWeightMatrix` and `RoiAlign`": "(Matrix|RoiAlign): it has no",
    "A bicubic `GridSample`": "mode cannot be bicubic",
    "The indices of a max pool": "give no indices",
    "A scatter that multiplies": "reduction cannot be mul",
    "A transposed convolution over three axes": "transposed convolution over three",
    "`Scan` before opset 9": "before opset 9",
}
# By the names of cases that import, but whose data is not what the op means.
WRONG_DATA = {
    "Casts of `bfloat16`, whose data is truncated and declared as `uint16`": "BFLOAT16",
    "Cosine windows, whose data takes 3.1415 for pi": "(blackman|hamming|hann)window",
    "Aligned corners with a fractional size, which ONNX Runtime and PyTorch round first": (
        "resize_downsample_scales_(cubic|linear)_align_corners"
    ),
}


def read_arrays(folder, kind):
    files = sorted(
        folder.glob(f"test_data_set_0/{kind}_*.pb"), key=lambda f: int(f.stem.split("_")[1])
    )
    return [numpy_helper.to_array(onnx.load_tensor(str(file))) for file in files]


def import_case(path):
    """An input that the report names, such as a list of axes, becomes a constant."""
    model = onnx.load(path)
    infos, choices = free_inputs(model.graph), Choices()
    is_plain = all(info.type.HasField("tensor_type") for info in infos)
    inputs = (
        dict(zip((info.name for info in infos), read_arrays(path.parent, "input"), strict=True))
        if is_plain
        else {}
    )
    for info in infos if is_plain else ():
        for axis, size in zip(declared_axes(info), inputs[info.name].shape, strict=False):
            if isinstance(axis, str):
                choices.dims[axis] = size
    while True:
        try:
            imported = import_model(model, path, "NET", choices)
            return imported, [x for name, x in inputs.items() if name not in choices.constants]
        except Blocked as blocked:
            named = [o.inputs for _, _, o in blocked.findings if isinstance(o, NeedsConstant)]
            if not is_plain or not any(named):
                raise
            choices.constants |= {name: inputs[name] for names in named for name in names}


def difference(got, expected):
    """Floats must be within the tolerance of ONNX's runner, and one that suits their type."""
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return f"{got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
    if got.dtype.kind != "f":
        return "" if np.array_equal(got, expected) else "other elements"
    a, b, tight = got.astype(float), expected.astype(float), 1e-13 if got.dtype == float else 1e-5
    close = np.isclose(a, b, 1e-3, 1e-7, equal_nan=True) & np.isclose(
        a, b, tight, tight, equal_nan=True
    )
    return "" if close.all() else f"{a[~close].flat[0]}, not {b[~close].flat[0]}"


def check_difference():
    def differ(got, expected):
        return bool(difference(np.array([got], np.float32), np.array([expected], np.float32)))

    assert not differ(1.000001, 1) and not differ(np.nan, np.nan)
    assert all(
        differ(*pair) for pair in [(1.0001, 1), (1e-6, 0), (np.nan, 1), (1, np.nan), (1, np.inf)]
    )


def run_unit(number, models, scratch, compiler):
    """Builds some models, each with the cases that share it, and gives what is wrong."""
    source = scratch / f"unit{number}.cpp"
    headers = [
        text.replace("NET", f"net{i}").replace("#pragma once", "")
        for i, (text, _) in enumerate(models)
    ]
    names = ", ".join(f"net{i}" for i in range(len(models)))
    main = f"int main(int, char** arguments) {{ return onnx_cases::main<{names}>(arguments); }}"
    source.write_text("\n".join(['#include "onnx/cases.hpp"', *headers, main]))
    built = subprocess.run(
        [*compiler, source, "-o", source.with_suffix(""), "-lz"], capture_output=True, text=True
    )
    if built.returncode:
        return {source.name: built.stderr}
    problems = {}
    for i, (_, cases) in enumerate(models):
        for case, folder, outputs in cases:
            ran = subprocess.run(
                [source.with_suffix(""), str(i), folder], capture_output=True, text=True
            )
            if ran.returncode:
                problems[case.name] = f"exit status {ran.returncode}: {ran.stdout}"
                continue
            for k, (y, expected) in enumerate(
                zip(outputs, read_arrays(case, "output"), strict=True)
            ):
                if wrong := difference(
                    np.fromfile(folder / f"got{k}", y.dtype).reshape(y.shape), expected
                ):
                    problems[case.name] = f"output {k} has {wrong}"
    return problems


def documented(page):
    section = page.read_text().partition("\n## ONNX")[2].partition("\n## ")[0]
    return {
        text: int(count)
        for count, text in re.findall(r"^\| (\d+) \| (.*) \|$", section, re.MULTILINE)
    }


def main(data, page, compiler, scratch):
    check_difference()
    counts: Counter[str] = Counter()
    problems, by_header = {}, defaultdict(list)
    for path in sorted(data.glob("*/*/model.onnx")):
        case = path.parent
        if not re.search(os.environ.get("CASES", ""), case.name):
            continue
        try:
            imported, inputs = import_case(path)
            reasons = [why for why, pattern in WRONG_DATA.items() if re.search(pattern, case.name)]
        except Blocked as blocked:
            reasons = [why for why, pattern in REASONS.items() if re.search(pattern, str(blocked))]
            if not reasons:
                problems[case.name] = str(blocked)
                continue
        counts[reasons[0] if reasons else PASS] += 1
        if not reasons:
            folder = scratch / case.parent.name / case.name
            folder.mkdir(parents=True)
            (folder / "weights").write_bytes(weights_file(imported.header.weights))
            for i, x in enumerate(inputs):
                x.tofile(folder / f"input{i}")
            by_header[imported.header.text].append((case, folder, imported.graph.outputs))

    # Neighbours share many instantiations, so they stay in one unit.
    models = list(by_header.items())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = [
            pool.submit(run_unit, i, models[i : i + MODELS_PER_UNIT], scratch, compiler)
            for i in range(0, len(models), MODELS_PER_UNIT)
        ]
        for unit in units:
            problems |= unit.result()
    for name, problem in problems.items():
        print(f"{name}: {problem}")
    print(*(f"| {count} | {text} |" for text, count in counts.most_common()), sep="\n")
    if "CASES" not in os.environ:
        assert counts[PASS] >= LEAST_PASSING
        assert documented(page) == counts, f"{page} must have the rows above"
    return bool(problems)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(folder)))
