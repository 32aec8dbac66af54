"""Plays .nam files of its own through the example, against float64: nam.py PROGRAM"""

import copy
import json
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
from inputs import sound

DILATIONS = [2**i for i in range(10)]
SETTLING = 4096  # The example first plays so much silence.


def array_config(inputs, channels, outputs, head_bias):
    sizes = {"input_size": inputs, "condition_size": 1, "channels": channels, "head_size": outputs}
    layer = {"kernel_size": 3, "dilations": DILATIONS, "activation": "Tanh", "gated": False}
    return sizes | layer | {"head_bias": head_bias}


def standard_file():
    weights = np.random.default_rng(0).uniform(-0.25, 0.25, 13802).astype(np.float32).tolist()
    arrays = [array_config(1, 16, 8, False), array_config(16, 8, 1, True)]
    config = {"layers": arrays, "head": None, "head_scale": weights[-1]}
    return {"version": "0.5.4", "architecture": "WaveNet", "config": config, "weights": weights}


def reference(file, samples):
    weights = iter(file["weights"])

    def take(*shape):
        return np.fromiter(weights, np.float64, np.prod(shape)).reshape(shape)

    signal = np.pad(samples, (SETTLING, 0))[None]
    x, head, length = signal, np.zeros((1, 1)), signal.size
    for array in file["config"]["layers"]:
        n = array["channels"]
        x = take(n, array["input_size"]) @ x
        for step in array["dilations"]:
            taps, past = take(n, n, 3), np.pad(x, ((0, 0), (2 * step, 0)))
            z = sum(taps[..., k] @ past[:, k * step :][:, :length] for k in range(3))
            z = np.tanh(z + take(n, 1) + take(n, 1) @ signal)
            x, head = x + take(n, n) @ z + take(n, 1), head + z
        head = take(array["head_size"], n) @ head + (take(1, 1) if array["head_bias"] else 0)
    [scale] = weights
    return scale * head[0, SETTLING:]


def play(text, out="out.wav"):
    Path(scratch, "model.nam").write_text(text)
    command = [str(Path(sys.argv[1]).resolve()), "in.wav", out, "model.nam"]
    return subprocess.run(command, cwd=scratch, capture_output=True, text=True)


def changed(file, path, value):
    inner = file = copy.deepcopy(file)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(file)


def check_refusals(file):
    first, second = ["config", "layers", 0], ["config", "layers", 1]
    for text, words in [
        (changed(file, ["architecture"], "LSTM"), 'the architecture is "LSTM"'),
        (changed(file, [*first, "channels"], 12), "config.layers[0].channels is 12"),
        (changed(file, [*second, "gated"], True), "config.layers[1].gated is true"),
        (changed(file, [*second, "dilations"], [1, 2]), "dilations is [1,2]"),
        (changed(file, [*second, "bottleneck"], 4), "bottleneck is 4"),
        (changed(file, first, 7), "config.layers[0] is 7"),
        (changed(file, ["config", "layers"], [{}]), "the number of layer arrays is 1"),
        (changed(file, ["config", "head"], {"channels": 8}), 'config.head is {"channels":8}'),
        (changed(file, ["config"], "none"), "config.layers is missing"),
        (changed(file, ["weights"], file["weights"][1:]), "the number of weights is 13801"),
        (changed(file, ["weights"], [*file["weights"], 0]), "the number of weights is 13803"),
        (changed(file, ["weights", 5], "x"), 'weight 5 is "x"'),
        (changed(file, ["weights", 6], 1e39), "weight 6 is 1e+39"),
        (json.dumps(file)[:-9], "damaged"),
        ("", "damaged"),
        ("[]", "the architecture is missing"),
        ("[" * 100000, "nested too deeply"),
    ]:
        result = play(text)
        assert result.returncode == 1 and result.stderr.startswith("amp: model.nam: "), result
        assert words in result.stderr, result.stderr
        assert not Path(scratch, "out.wav").exists()
    assert "it is the model" in play(json.dumps(file), out="model.nam").stderr


def check_sound(file, stereo):
    result = play(json.dumps(file))
    assert result.returncode == 0 and not result.stderr, result
    got = np.frombuffer(Path(scratch, "out.wav").read_bytes().partition(b"data")[2][4:], "<f4")
    wanted = np.stack([reference(file, channel / 32768) for channel in stereo.T], 1)
    difference = np.abs(got - wanted.ravel()).max()
    print(f"nam: {len(got)} samples, of deviation {wanted.std():.2f}, differ by {difference:.1e}")
    assert difference <= 1e-5 and wanted.std() > 0.01
    assert "only at 44100 Hz" in play(changed(file, ["sample_rate"], 44100)).stderr


with tempfile.TemporaryDirectory() as scratch:
    stereo = np.stack([sound()[:6000], sound()[24000:30000]], 1)
    with wave.open(f"{scratch}/in.wav", "wb") as recording:
        recording.setparams((2, 2, 48000, 0, "NONE", ""))
        recording.writeframes(stereo.tobytes())
    check_refusals(standard_file())
    check_sound(standard_file(), stereo)
