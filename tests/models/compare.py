"""Runs an example and compares it with what record.py wrote: compare.py NAME PROGRAM FOLDER"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import wave
import zlib
from pathlib import Path

import numpy as np
from inputs import ON_THE_HUB, PROMPTS, SIDES, picture, sound

NAME, PROGRAM, EXPECTED = sys.argv[1], sys.argv[2], Path(sys.argv[3])
PRODUCTS = {"resnet18": 21, "mobilenet": 53}  # The convolutions, and the last layer.


def run(*arguments):
    result = subprocess.run([PROGRAM, *arguments], stdout=subprocess.PIPE, check=True)
    return result.stdout.decode(errors="replace")


def png(pixels):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(rows) + chunk(b"IEND")


def logits_and_text(scratch, *options):
    (scratch / "in.png").write_bytes(png(picture(SIDES[NAME])))
    printed = run(*options, scratch / "in.png", ON_THE_HUB[NAME], scratch / "out.npy")
    return np.load(scratch / "out.npy"), printed


def classify(scratch):
    (got, printed), wanted = logits_and_text(scratch), np.load(EXPECTED / f"{NAME}.npy")
    share = np.abs(got - wanted).max() / np.abs(wanted).max()
    print(f"{printed}{NAME}: the logits differ by {share:.1e} of the largest")
    assert share <= 1e-4
    chances = np.sort(np.exp(wanted[0]) / np.exp(wanted).sum())[::-1]
    shown = [float(number) for number in re.findall(r"([\d.]+)%  \w", printed)]
    np.testing.assert_allclose(shown, 100 * chances[:5], atol=0.06)

    for device in ("opencl:image", "opencl:image-half"):
        there, explained = logits_and_text(scratch, "--device", device, "--explain")
        share = np.abs(there - got).max() / np.abs(got).max()
        print(f"{NAME} on {device}: the logits differ from the CPU's by {share:.1e} of the largest")
        assert there.argmax() == wanted.argmax()
        assert share <= 1e-3 or device.endswith("half")
        check_products_read_images(explained, "half" if device.endswith("half") else "float")


def check_products_read_images(explained, element):
    images = set(re.findall(rf"^  (%\d+) .*: {element} image of", explained, re.MULTILINE))
    # A mean also multiplies and sums, but reads only one tensor.
    products = re.findall(r"fuses .*multiply, reduce_sum.*\n +reads +(%.*, %.*)", explained)
    assert len(products) == PRODUCTS[NAME], len(products)
    for operands in products:
        with_several_axes = set(re.findall(r"(%\d+) float32\[\d+,", operands))
        assert len(with_several_axes) >= 2, operands
        assert with_several_axes <= images, operands


def gpt2(_):
    for prompt, text in zip(PROMPTS, json.loads((EXPECTED / "gpt2.json").read_text()), strict=True):
        got = run(prompt)
        assert got == text + "\n", f"{got!r} is not {text!r}"
    print(f"gpt2: the same 50 tokens for {len(PROMPTS)} prompts")


def in_lv2_host(source, target):
    """The host writes in the format that it reads, so it is given floats."""
    floats = source.with_name("floats.wav")
    subprocess.run(["sox", source, "-e", "float", "-b", "32", floats], check=True)
    bundles = source.with_name("bundles")
    shutil.copytree(Path(PROGRAM).parent, bundles / "amp.lv2")
    command = ["lv2apply", "-i", floats, "-o", target, "urn:ingot:amp"]
    subprocess.run(command, check=True, env=os.environ | {"LV2_PATH": str(bundles)})


def amp(scratch):
    with wave.open(str(scratch / "in.wav"), "wb") as file:
        file.setparams((1, 2, 48000, 0, "NONE", ""))
        file.writeframes(sound().tobytes())
    (in_lv2_host if NAME == "amp_plugin" else run)(scratch / "in.wav", scratch / "out.wav")
    got = np.frombuffer((scratch / "out.wav").read_bytes().partition(b"data")[2][4:], "<f4")
    difference = np.abs(got - np.load(EXPECTED / "amp.npy")).max()
    print(f"amp: {len(got)} samples differ by at most {difference:.1e}")
    assert difference <= 1e-4


def cnn(scratch):
    whole, resumed = scratch / "whole.safetensors", scratch / "resumed.safetensors"
    printed = run(whole, "2")
    print(printed, end="")
    assert float(re.findall(r"accuracy: ([\d.]+)% of 10000", printed)[0]) >= 85.5
    run(resumed, "1")
    assert re.findall(r"epoch \d", run(resumed, "2")) == ["epoch 2"]
    assert whole.read_bytes() == resumed.read_bytes()
    print("cnn: a resumed run ends with the same checkpoint, byte for byte")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"gpt2": gpt2, "amp": amp, "amp_plugin": amp, "cnn": cnn}.get(NAME, classify)(Path(folder))
