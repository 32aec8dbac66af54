"""Two ranks must train as one does on their joint batch: data_parallel.py MPIRUN PROGRAM"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

# Containers often run as root and have few cores. The ranks talk through shared memory alone.
OPTIONS = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader"


def run(ranks, *arguments):
    command = [sys.argv[1], *OPTIONS.split(), "-n", str(ranks), sys.argv[2], *arguments]
    return subprocess.run(command, capture_output=True, text=True)


class Ranks(unittest.TestCase):
    def train(self, ranks):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "weights.npz")
        result = run(ranks, path)
        self.assertEqual(result.returncode, 0, result.stderr)
        first, *_, last = map(float, re.findall(rf"on {ranks} ranks: loss (\S+)", result.stdout))
        self.assertLess(last, first / 4)
        with np.load(path) as weights:
            return np.concatenate([weights[name].ravel() for name in sorted(weights)])

    def test_two_reach_the_weights_of_one(self):
        one, two = self.train(1), self.train(2)
        print("the largest difference:", np.abs(one - two).max())
        self.assertEqual(one.size, 17 * 32 + 33)
        np.testing.assert_allclose(two, one, rtol=0, atol=1e-5, equal_nan=False)

    def test_unequal_shares_are_refused(self):
        result = run(3)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("must divide the batch", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
