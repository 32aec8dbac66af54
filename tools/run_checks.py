"""Decides which checks `tools/run test` runs in which configuration, and runs them."""

import argparse
import sys

import lint
import meson_tests
import tidy
from checks import Score

# Without --full, g++ -O2 runs all but a few tests, and the others those whose names start so.
BASICS = ["rewrite/", "storage/", "expression/alias"]
SUBSET = [
    *BASICS,
    "backend/product",
    "function/backward",
    "function/implicit",
    "function/state",
    "nn/optim",
]
SUBSETS = {
    "clang": [
        *SUBSET,
        "portability/",
        "project/debug_size",
        "project/registers",
        "packaging/strict",
    ],
    "gcc-sanitized": BASICS,
    "clang-sanitized": SUBSET,
}
ONLY_WITH_EVERYTHING = (
    "fast_math/unsafe_math",  # It takes three minutes to build, and `sweep` has all its flags.
    "models/others_build",  # It only builds two large examples, which `tools/run models` runs.
    "onnx/",  # It takes five minutes to build, and `pytorch/` has a case for each of its ops.
    "packaging/fetch_content",
    "packaging/find_package",
    "packaging/meson_wrap",
    "python/tensorflow",
    "pytorch/intel/",
    "pytorch/opencl/",  # PoCL takes a quarter of an hour to build these kernels.
)
# These are never optimised, so these configurations cover each compiler and the sanitizers.
UNOPTIMISED, THEIR_CONFIGURATIONS = ("onnx/", "pytorch/"), ("gcc", "clang-sanitized", "newest")
# Under qemu, AArch64 runs the kernel tests with --full, and otherwise one of them.
KERNELS, ONE_KERNEL_TEST = "backend/", "backend/ulp"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/run test")
    parser.add_argument(
        "words",
        nargs="*",
        metavar="WORD",
        help="run only the checks whose names hold one of these: a folder or file of tests/, "
        "headers, examples, lint or tidy",
    )
    parser.add_argument(
        "--full",
        action="store_true",
        help="run every test in every configuration, and clang-tidy on every file",
    )
    parser.add_argument(
        "--config",
        action="append",
        choices=meson_tests.CONFIGURATIONS,
        help="use this configuration alone, and not just its usual subset; may be repeated",
    )
    return parser.parse_args()


def check_configuration(score: Score, configuration: str, everything: bool) -> None:
    prefixes: tuple[str, ...]
    if configuration == "newest" and not everything:
        return
    if configuration == "aarch64":
        prefixes = (KERNELS if everything else ONE_KERNEL_TEST,)
    elif everything or configuration == "gcc":
        left_out: tuple[str, ...] = () if configuration in THEIR_CONFIGURATIONS else UNOPTIMISED
        left_out += () if everything else ONLY_WITH_EVERYTHING
        meson_tests.check(score, configuration, lambda name: not name.startswith(left_out))
        return
    else:
        prefixes = tuple(SUBSETS[configuration])
    names = meson_tests.check(score, configuration, lambda name: name.startswith(prefixes))
    for prefix in prefixes:
        if names and score.wants(prefix) and not any(name.startswith(prefix) for name in names):
            score.record(f"subset [{configuration}]", "failed", f"No test starts with {prefix}")


def main() -> int:
    arguments = parse_arguments()
    score = Score(arguments.words)
    lint.check(score)
    for configuration in arguments.config or meson_tests.CONFIGURATIONS:
        check_configuration(score, configuration, arguments.full or bool(arguments.config))
    tidy.check(score, everything=arguments.full)
    if not score.counts:
        score.record("selection", "failed", f"No check's name holds any of {arguments.words}")
    print(score.summary())
    return 1 if score.failures else 0


if __name__ == "__main__":
    sys.exit(main())
