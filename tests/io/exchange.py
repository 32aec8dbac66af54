"""Passes files between ingot and Python's NumPy and safetensors: exchange.py CONVERT [sanitized]"""

import io
import resource
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
import zlib
from pathlib import Path

import numpy as np
import safetensors.numpy
from samples import arrays, files, written

SANITIZED = "sanitized" in sys.argv  # which takes memory of its own


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def with_header(json):
    return struct.pack("<Q", len(json)) + json


class Exchange(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def convert(self, name, content, target="out.npz"):
        def limit_memory():
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_AS, (256_000_000, 256_000_000))

        (self.folder / name).write_bytes(content)
        command = [sys.argv[1], self.folder / name, self.folder / target]
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", preexec_fn=limit_memory
        )

    def assert_refused(self, content, words):
        result = self.convert("in", content)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn(words, result.stderr)

    def test_every_format_comes_back_equal_in_every_format(self):
        readers = {
            "out.npy": lambda path: {"f32": np.load(path)},
            "out.npz": lambda path: dict(np.load(path)),
            "out.safetensors": safetensors.numpy.load_file,
        }
        model = arrays(211, 173)  # more than one chunk
        for name, content in files(model).items():
            for target in ["out.npy"] if name.endswith(".npy") else readers:
                with self.subTest(name=name, target=target):
                    self.assertEqual(self.convert(name, content, target).stderr, "")
                    back = readers[target](self.folder / target)
                    self.assertEqual(len(back), 1 if target == "out.npy" else len(model))
                    for key, value in back.items():
                        np.testing.assert_array_equal(value, model[key], strict=True)

    @unittest.skipIf(SANITIZED, "the sanitizers use more memory than ingot")
    def test_memory_stays_within_the_model_and_a_small_buffer(self):
        model = arrays() | {"f32": np.ones((4096, 4096), "f8")}
        for content in (safetensors.numpy.save(model), written(np.savez_compressed, **model)):
            kilobytes = int(self.convert("in", content).stdout.split()[1])
            self.assertLess(kilobytes, (64 + 8) * 1024)

    def test_members_that_are_no_arrays_are_left_alone(self):
        model = arrays()
        file = io.BytesIO(written(np.savez, **model))
        attributes = b"\0\5\x16\7\0\2\0\0Mac OS X        "
        with zipfile.ZipFile(file, "a") as archive:
            for name in ["._f32.npy", "__MACOSX/._f32.npy", "old/._f32.npy", ".DS_Store"]:
                archive.writestr(name, attributes)
            archive.mkdir("folder.npy")
            archive.writestr("config.json", "{}")
            archive.writestr("metadata.pkl", ".")
            archive.writestr("README", "packed in a way that ingot lacks", zipfile.ZIP_BZIP2)
        self.assertEqual(self.convert("in", file.getvalue()).stderr, "")
        np.testing.assert_equal(dict(np.load(self.folder / "out.npz")), model)

    def test_an_array_is_never_left_alone(self):
        self.assert_refused(written(np.savez, **arrays() | {".more": 1}), ".more: unexpected")
        self.assert_refused(zipped({"f32.npy": "not what it says"}), "f32: it is not a .npy array")

    def test_a_value_that_is_too_large_after_the_first_chunk(self):
        large = np.ones((300, 300))
        large[-1, -1] = 1e39
        content = written(np.savez_compressed, **arrays() | {"f32": large})
        self.assert_refused(content, "f32: the value 1e+39 does not fit float32")

    def test_shards_that_are_pytorchs_archives(self):
        (self.folder / "1.bin").write_bytes(zipped({"a/version": "3", "a/data.pkl": "."}))
        self.assert_refused(b'{"weight_map": {"f32": "1.bin"}}', "1.bin: it is a PyTorch pickle")

    def test_a_member_that_fails_its_crc(self):
        model = arrays()
        whole = bytearray(written(np.savez, **model))
        whole[whole.index(model["f32"].tobytes())] ^= 1
        self.assert_refused(whole, "f32: it fails its CRC")

    def test_a_member_that_inflates_past_or_short_of_its_declared_size(self):
        members = {f"{key}.npy": written(np.save, value) for key, value in arrays().items()}
        member = members.pop("f32.npy")
        for actual, words in ((member + bytes(1 << 26), "past"), (member[:-4], "to less than")):
            whole = bytearray(zipped(members | {"f32.npy": actual}))
            entry = whole.rindex(b"PK\1\2")
            struct.pack_into("<I", whole, entry + 16, zlib.crc32(member))
            struct.pack_into("<I", whole, entry + 24, len(member))
            self.assert_refused(whole, f"f32: it inflates {words} its declared size")

    def test_members_that_share_their_bytes(self):
        whole = bytearray(written(np.savez, a=np.zeros(1000), b=np.zeros(1)))
        first, second = whole.index(b"PK\1\2"), whole.rindex(b"PK\1\2")
        whole[second : second + 46] = whole[first : first + 46]
        self.assert_refused(whole, "members overlap")

    def test_archives_that_are_something_else_or_cut_short(self):
        self.assert_refused(zipped({"a/version": "3", "a/data.pkl": "."}), "PyTorch pickle")
        self.assert_refused(zipped({"notes.txt": "."}), "not a .npz file")
        self.assert_refused(written(np.savez, **arrays())[:-30], "cut short")
        self.assert_refused(written(np.savez, **arrays() | {"f32": [None]}), "object array")
        twice = zipped({"a.npy": written(np.save, 1), "b.npy": written(np.save, 1)})
        self.assert_refused(twice.replace(b"b.npy", b"a.npy"), "duplicate")

    def test_the_longest_headers_are_refused_in_little_memory(self):
        size = 9_000_000 if SANITIZED else 99_000_000
        self.assert_refused(with_header(b'{"' + b"k" * size + b'":1}'), "not a JSON object")
        self.assert_refused(with_header(b"{" + b" " * size + b"!"), "not valid JSON")
        self.assert_refused(with_header(b'{"a":{"x":[' + b"0," * (size // 2)), "over the limit")
        self.assert_refused(with_header(b"{" * size), "nested more than 16")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
