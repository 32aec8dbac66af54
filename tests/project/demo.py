"""Runs the Fashion-MNIST example on the real data, and on folders that it must refuse."""

import gzip
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

IMAGES = "train-images-idx3-ubyte.gz"
LABELS = "train-labels-idx1-ubyte.gz"


def run_demo(*arguments):
    return subprocess.run([sys.argv[1], *arguments], capture_output=True)


def idx(*sizes, body):
    return gzip.compress(struct.pack(f">{1 + len(sizes)}I", 0x800 + len(sizes), *sizes) + body)


class RealData(unittest.TestCase):
    def test_five_epochs_reach_85_percent(self):
        result = run_demo()
        self.assertEqual(result.returncode, 0, result.stderr.decode())
        output = result.stdout.decode()
        print(output)
        self.assertRegex(output, r"instruction set: \w+")
        self.assertRegex(output, r"epoch 5.* [1-9]\d* images/s")
        self.assertNotRegex(output, "[\r\x1b]", "a log should hold no terminal controls")
        [accuracy] = re.findall(r"test accuracy: ([\d.]+)% of 10000 images", output)
        self.assertGreaterEqual(float(accuracy), 85)


class SmallFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for part in ("train", "t10k"):
            images = idx(3, 28, 28, body=bytes(3 * 784))
            (self.folder / f"{part}-images-idx3-ubyte.gz").write_bytes(images)
            (self.folder / f"{part}-labels-idx1-ubyte.gz").write_bytes(idx(3, body=b"\0\1\2"))

    def assert_refused(self, name, content, words):
        if content is None:
            (self.folder / name).unlink()
        else:
            (self.folder / name).write_bytes(content)
        result = run_demo(self.folder)
        self.assertEqual(result.returncode, 1)
        self.assertIn(name, result.stderr.decode())
        self.assertIn(words, result.stderr.decode())

    def test_less_than_one_batch_works(self):
        result = run_demo(self.folder)
        self.assertEqual(result.returncode, 0, result.stderr.decode())
        self.assertIn("of 3 images", result.stdout.decode())

    def test_missing_file(self):
        self.assert_refused(LABELS, None, "No such file")

    def test_not_an_idx_file(self):
        self.assert_refused(IMAGES, b"<html>Not found</html>", "not an IDX file")

    def test_truncated_download(self):
        self.assert_refused(IMAGES, idx(3, 28, 28, body=bytes(range(196)) * 12)[:-40], "truncated")

    def test_count_far_beyond_the_data(self):
        self.assert_refused(IMAGES, idx(2**32 - 1, 28, 28, body=bytes(784)), "truncated")

    def test_wrong_checksum(self):
        self.assert_refused(LABELS, idx(3, body=b"\0\1\2")[:-8] + bytes(8), "damaged")

    def test_more_data_than_declared(self):
        self.assert_refused(LABELS, idx(3, body=bytes(4)), "more data")

    def test_wrong_image_size(self):
        self.assert_refused(IMAGES, idx(3, 32, 32, body=bytes(3 * 1024)), "expected 28, found 32")

    def test_no_images(self):
        self.assert_refused(IMAGES, idx(0, 28, 28, body=b""), "no items")

    def test_counts_that_differ(self):
        self.assert_refused(LABELS, idx(2, body=bytes(2)), "2 labels for 3 images")

    def test_label_out_of_range(self):
        self.assert_refused(LABELS, idx(3, body=b"\0\1\x0a"), "label 10")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
