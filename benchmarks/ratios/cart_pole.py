"""The inputs of the cart-pole's workloads, and the libraries that CasADi generates for them."""

import subprocess
import tempfile
from pathlib import Path
from typing import TypeAlias

import casadi  # type: ignore[import-not-found]
import numpy as np

from .workload import Array, Case

CART, POLE, LENGTH, GRAVITY, DT = 1, 0.1, 0.5, 9.81, 0.02
STEPS = 50
Symbols: TypeAlias = casadi.SX | casadi.MX


def rates(x: casadi.SX, force: casadi.SX) -> casadi.SX:
    s, c = casadi.sin(x[1]), casadi.cos(x[1])
    push = (force + POLE * LENGTH * x[3] * x[3] * s) / (CART + POLE)
    turn = (GRAVITY * s - c * push) / (LENGTH * (4 / 3 - POLE * c * c / (CART + POLE)))
    return casadi.vertcat(x[2], x[3], push - POLE * LENGTH * turn * c / (CART + POLE), turn)


def rk4(x: casadi.SX, force: casadi.SX) -> casadi.SX:
    k1 = rates(x, force)
    k2 = rates(x + DT / 2 * k1, force)
    k3 = rates(x + DT / 2 * k2, force)
    k4 = rates(x + DT * k3, force)
    return x + DT / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def library(x: Symbols, u: Symbols, y: Symbols) -> Array:
    """The bytes of a shared library, whose function `f` gives y."""
    code = casadi.CodeGenerator("f.c")
    code.add(casadi.Function("f", [x, u], [casadi.densify(y)], {"cse": True}))
    with tempfile.TemporaryDirectory() as folder:
        code.generate(f"{folder}/")
        flags = ["-O3", "-march=native", "-fPIC", "-fno-semantic-interposition", "-shared"]
        subprocess.run(["cc", *flags, "f.c", "-o", "f.so", "-lm"], cwd=folder, check=True)
        return np.fromfile(Path(folder, "f.so"), np.uint8)


def inputs(rollouts: int, steps: int) -> dict[str, Array]:
    random = np.random.default_rng(0)
    states = random.uniform(-1, 1, (rollouts, 4)) * [1, np.pi, 1, 1]
    return {"x": states, "u": random.uniform(-5, 5, (rollouts, steps))}


def step_jacobian() -> Case:
    x, u = casadi.SX.sym("x", 4), casadi.SX.sym("u")
    both = casadi.jacobian(rk4(x, u), casadi.vertcat(x, u))
    by_rows = casadi.vertcat(casadi.vec(both[:, :4].T), both[:, 4])
    return Case(inputs(1, 1) | {"expanded.so": library(x, u, by_rows)})


def gradient_library(symbols: type[Symbols]) -> Array:
    """With SX the rollout is straight-line code, and with MX a loop."""
    state, force = casadi.SX.sym("x", 4), casadi.SX.sym("u")
    after = rk4(state, force)
    cost = casadi.sumsqr(after) + 0.01 * force * force
    step = casadi.Function("step", [state, force], [after, cost], {"cse": True})
    x, u = symbols.sym("x", 4), symbols.sym("u", STEPS)
    _, costs = step.mapaccum(STEPS)(x, u.T)
    return library(x, u, casadi.gradient(casadi.sum2(costs), u))


def rollout_gradient() -> Case:
    expanded, looped = gradient_library(casadi.SX), gradient_library(casadi.MX)
    return Case(inputs(1, STEPS) | {"expanded.so": expanded, "looped.so": looped})


def many_rollouts() -> Case:
    return Case(inputs(1024, STEPS))
