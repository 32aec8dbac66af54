"""Compares the example with Silero's own package, on synthesised speech: vad.py PROGRAM"""

import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import silero_vad
import torch

RATE = 16000
WEIGHTS = Path(silero_vad.__file__).parent / "data/silero_vad_16k.safetensors"
SENTENCES = ["The kettle is on.", "Would you like some tea, or coffee?", "There is no milk left."]


def spoken(sentence):
    subprocess.run(["espeak-ng", "-w", f"{scratch}/said.wav", sentence], check=True)
    with wave.open(f"{scratch}/said.wav") as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        length = len(samples) * RATE // file.getframerate()
    return np.fft.irfft(np.fft.rfft(samples), length) / 2


def detect(samples, channels=1, rate=RATE):
    with wave.open(f"{scratch}/in.wav", "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.repeat(channels).tobytes())
    command = [sys.argv[1], f"{scratch}/in.wav", str(WEIGHTS), f"{scratch}/out.npy"]
    return subprocess.run(command, capture_output=True, text=True)


def check(samples, channels):
    result = detect(samples, channels)
    assert result.returncode == 0, result
    model, signal = silero_vad.load_silero_vad(), torch.tensor(samples / 32768).float()
    got, wanted = np.load(f"{scratch}/out.npy"), model.audio_forward(signal, RATE)[0].numpy()
    difference = np.abs(got - wanted).max()
    print(f"{result.stdout}vad: {len(got)} probabilities differ by at most {difference:.1e}")
    assert difference <= 1e-4
    times = silero_vad.get_speech_timestamps(signal, model, speech_pad_ms=0)
    assert len(times) >= len(SENTENCES), times
    lines = [f"{each['start'] / RATE:.3f} {each['end'] / RATE:.3f}" for each in times]
    assert result.stdout.splitlines() == lines, lines


torch.set_grad_enabled(False)
with tempfile.TemporaryDirectory() as scratch:
    speech = np.concatenate([np.pad(spoken(sentence), (RATE, 0)) for sentence in SENTENCES])
    noisy = (speech + np.random.default_rng(0).normal(0, 30, len(speech))).astype("<i2")
    check(np.pad(noisy, (0, RATE)), channels=1)
    check(noisy[: -RATE // 2], channels=2)  # It ends in the middle of a word.
    for short in (noisy[:0], noisy[:100]):
        result = detect(short)
        assert result.returncode == 0 and not result.stdout, result
    assert "it is at 8000 Hz" in detect(noisy, rate=8000).stderr
