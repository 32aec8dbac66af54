"""Decides which checks `tools/run test` runs in which configuration, and runs them."""

import argparse
import sys

import lint
import meson_tests
import tidy
from checks import Score

# The configuration `quick` has these too, but they take long to build, so they are left to --wide.
NOT_QUICK = (
    "must_fail/",
    "eigen/checked",
    "function/barrier",
    "function/program",
    "function/stack",
    "function/threads",
    "interop/eigen",
    "nn/pytorch",
    "nn/recurrent",
    "nn/training",
    "stream/spectra",
)
# With --wide, g++ -O2 runs these again, with every instruction set, and the tests that the
# configuration `quick` does not have.
OPTIMISED_TOO = (
    "backend/",
    "expression/one_value",
    "function/threads",
    "ops/range",
)
# The others then run those whose names start so.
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
        "limits/message",
        "limits/transformer_step",
        "portability/",
        "project/debug_size",
        "project/registers",
        "packaging/strict",
    ],
    "gcc-sanitized": BASICS,
    "clang-sanitized": SUBSET,
}
ONLY_WITH_EVERYTHING = (
    "examples/web",  # It installs a browser.
    "fast_math/unsafe_math",  # It takes three minutes to build, and `sweep` has all its flags.
    "importer/thorough",  # It builds a dozen programs.
    "importer/zoo",  # It downloads or exports twenty models, and builds each.
    "limits/llama",
    "models/minilm",  # It and `smollm2` each build a large model in five precisions.
    "models/others_build",  # It only builds a large example, which `tools/run models` runs.
    "models/smollm2",
    "models/vad",  # It downloads Silero's package, and installs a speech synthesiser.
    "onnx/",  # It takes ten minutes to build, and `pytorch/` has a case for each of its ops.
    "opencl/phone/fuzz",  # It takes three minutes, and `phone/api` runs on the same driver.
    "packaging/fetch_content",
    "packaging/find_package",
    "packaging/import_with_fetch_content",
    "packaging/import_with_meson",
    "packaging/meson_wrap",
    "packaging/more_platforms",
    "python/tensorflow",
    "pytorch/intel/",
    "pytorch/opencl/",  # PoCL takes a quarter of an hour to build these kernels.
)
# These are never optimised, so these configurations cover each compiler and the sanitizers.
UNOPTIMISED, THEIR_CONFIGURATIONS = ("onnx/", "pytorch/"), ("gcc", "clang-sanitized", "newest")
# Under qemu, AArch64 runs the kernel tests with --full, and otherwise one of them.
KERNELS, ONE_KERNEL_TEST = "backend/", "backend/ulp"
ON_OTHER_PLATFORMS = (KERNELS, "function/", "io/", "platform/")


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
        "--wide",
        action="store_true",
        help="in place of the quick tests, run the others that CI does, and the linters",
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


def check_wide(score: Score) -> None:
    """What the quick tier leaves of its own configuration, and then of g++ -O2."""
    left = tuple(name for name in NOT_QUICK if not name.startswith(OPTIMISED_TOO))
    quick = meson_tests.check(score, "quick", lambda name: name.startswith(left))

    def is_wanted(name: str) -> bool:
        is_new = name not in quick or name.startswith(OPTIMISED_TOO)
        return is_new and not name.startswith(ONLY_WITH_EVERYTHING)

    meson_tests.check(score, "gcc", is_wanted)


def check_configuration(score: Score, configuration: str, everything: bool) -> None:
    prefixes: tuple[str, ...]
    if configuration == "aarch64":
        prefixes = (KERNELS if everything else ONE_KERNEL_TEST,)
    elif configuration in meson_tests.PLATFORMS:
        prefixes = ON_OTHER_PLATFORMS
    elif everything:
        left_out: tuple[str, ...] = () if configuration in THEIR_CONFIGURATIONS else UNOPTIMISED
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
    if arguments.full or arguments.config:
        lint.check(score)
        for configuration in arguments.config or meson_tests.CONFIGURATIONS:
            check_configuration(score, configuration, everything=True)
        tidy.check(score, everything=arguments.full)
    elif arguments.wide:
        lint.check(score)
        check_wide(score)
        for configuration in [*SUBSETS, "aarch64"]:
            check_configuration(score, configuration, everything=False)
        tidy.check(score, everything=False)
    else:
        named = bool(arguments.words)
        meson_tests.check(score, "quick", lambda name: named or not name.startswith(NOT_QUICK))
    if not score.counts:
        score.record(
            "selection",
            "failed",
            f"No check's name holds any of {arguments.words}; --wide and --full have more",
        )
    print(score.summary())
    return 1 if score.failures else 0


if __name__ == "__main__":
    sys.exit(main())
