"""Runs a C++ program of this benchmark, and presents what it holds as contenders and probes."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from .workload import Case, Contender, Floats, Workload


@dataclass
class Probe:
    limit: str  # "FMA" or "memory"
    amount: int  # the floating-point operations or bytes of one call
    time: Callable[[int], float]


class Worker:
    """The other end is harness/worker.cpp. Only one of the two processes runs at a time."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.process, self.commands, self.answers = process, process.stdin, process.stdout
        self.contenders: list[Contender] = []
        self.probes: list[Probe] = []
        for index, line in enumerate(iter(self.line, "")):
            role, name, detail = line.split("\t")
            time = partial(self.time, index)
            if role == "probe":
                self.probes.append(Probe(name, int(detail), time))
            else:
                output, each = partial(self.output, index), partial(self.each_time, index)
                self.contenders.append(Contender(name, time, output, detail, each))

    def line(self) -> str:
        if not (line := self.answers.readline()):
            raise SystemExit(f"the workload's program ended with the status {self.process.wait()}")
        return line.decode().removesuffix("\n")

    def ask(self, command: str) -> str:
        self.commands.write(f"{command}\n".encode())
        self.commands.flush()
        return self.line()

    def time(self, index: int, calls: int) -> float:
        return float(self.ask(f"time {index} {calls}"))

    def each_time(self, index: int, calls: int) -> list[float]:
        return [float(word) for word in self.ask(f"each {index} {calls}").split()]

    def output(self, index: int, calls: int) -> Floats:
        count = int(self.ask(f"output {index} {calls}"))
        return np.frombuffer(self.answers.read(4 * count), np.float32)


@contextmanager
def start(program: Path, workload: Workload, case: Case) -> Iterator[Worker]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for key, array in case.inputs.items():
            array.tofile(folder / key)
        (folder / "model.onnx").write_bytes(case.onnx)
        traffic = [str(4 * workload.floats), "copy" if workload.copies else "read"]
        # The thread's clock leaves out what other programs take. But it misses other threads, and
        # the peers in Python are timed by the wall.
        alone = workload.cores == 1 and workload.program != "opencl" and not case.peers
        command = [str(program), workload.name, name, *traffic, "thread" if alone else "wall"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            worker = Worker(process)
            for file in folder.iterdir():
                file.unlink()  # or the system would write them to disk during the timing
            yield worker
