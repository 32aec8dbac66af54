"""Lays the results out as a table."""

from statistics import geometric_mean

from .measure import SLOWEST_CALL_GOAL, Result

COLUMNS = "{:<27} {:>10} {:>10} {:>6}  {:<9}  {:<11}  {:<22}  {}"
UNITS = {"FMA": "GFLOP/s", "memory": "GB/s"}


def heading(rounds: int) -> str:
    names = ["workload", "ingot us", "peer us", "ratio", "quartiles", "goal", "limit"]
    return (
        f"ratio: the fastest peer's time over ingot's; median of {rounds} rounds\n"
        "limit: ingot's share of the FMA peak, or of the bandwidth on as many bytes, if higher\n\n"
        + COLUMNS.format(*names, "fastest peer")
    )


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:.{4 if seconds < 1e-6 else 2 if seconds < 1e-3 else 0}f}"


def row(result: Result) -> str:
    bound = result.bound
    return COLUMNS.format(
        result.workload.name,
        microseconds(result.seconds["ingot"]),
        microseconds(result.seconds[result.fastest_peer]),
        f"{result.ratio:.2f}",
        "{:.2f}-{:.2f}".format(*result.quartiles),
        f"{result.workload.goal:.2f} {'met' if result.met else 'missed'}",
        f"{result.shares[bound]:4.0%} of {result.peaks[bound] / 1e9:5.1f} {UNITS[bound]}",
        result.fastest_peer,
    )


def steadiness(result: Result) -> str:
    goal = result.workload.fma_goal
    return (
        f"  slowest call {result.slowest_call:.2f} times the median (goal {SLOWEST_CALL_GOAL}); "
        f"FMA peak: ingot {result.shares['FMA']:.0%}{f' (goal {goal:.0%})' if goal else ''}, "
        f"the peer {result.peer_fma_share:.0%}"
    )


def each_peer(result: Result) -> str:
    return "\n".join(
        f"{microseconds(seconds):>48}  {name}"
        for name, seconds in result.seconds.items()
        if name != "ingot"
    )


def mean_of_imported(results: list[Result], goal: float) -> str:
    mean = geometric_mean(result.ratio for result in results)
    verdict = "met" if mean >= goal else "missed"
    return (
        f"geometric mean of the {len(results)} imported models: {mean:.2f}, goal {goal} {verdict}"
    )


def versions(results: list[Result]) -> str:
    return "\n".join(dict.fromkeys(line for result in results for line in result.descriptions))
