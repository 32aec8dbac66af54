"""Compares MiniLM with transformers, in each precision: minilm.py TOKENS EMBED RUN_MINILM..."""

import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
import transformers
from language import LICENCE, TEXTS, by_precision, check_tokens, folder_of, output_of

TOKENS, EMBED, *RUNNERS = sys.argv[1:]
NAME = "sentence-transformers/all-MiniLM-L6-v2"
FOLDER = folder_of(NAME, "config.json", "vocab.txt", "tokenizer_config.json", "model.safetensors")
LEAST_COSINE = {
    "full": 0.999999,
    "half": 0.99999,
    "bfloat16": 0.9999,
    "int8": 0.999,
    "int8_dynamic": 0.997,
}
QUERY = "Which animal is asleep?"
LINES = ["Interest rates rose again.", "A cat dozes on the sofa.", "Der Hund läuft.", "Birds sing."]

tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = transformers.AutoModel.from_pretrained(FOLDER)


def ids_of(text):
    return tokenizer(text, truncation=True, max_length=256).input_ids


def embedding(text):
    mean = model(torch.tensor([ids_of(text)])).last_hidden_state[0].mean(0).double()
    return (mean / mean.norm()).numpy()


def check_precisions(scratch):
    texts = [*TEXTS, *LINES, *LICENCE.split("\n\n"), LICENCE * 2]
    wanted = np.stack([embedding(text) for text in texts])
    # Such a text is only [CLS] and [SEP], which lose the most to rounding.
    is_empty = np.array([not text.strip() for text in texts])
    for i, text in enumerate(texts):
        np.save(scratch / f"{i}.ids.npy", ids_of(text))
    for precision, program in by_precision(RUNNERS).items():
        output_of(program, FOLDER, scratch, str(len(texts)))
        got = np.stack([np.load(scratch / f"{i}.embedding.npy") for i in range(len(texts))])
        np.testing.assert_allclose(np.linalg.norm(got, axis=1), 1, atol=1e-5)
        cosines = (got * wanted).sum(1)
        worded, empty = cosines[~is_empty], cosines[is_empty].min()
        print(
            f"minilm, {precision}: mean cosine {worded.mean():.6f}, least {worded.min():.6f}, "
            f"of an empty text {empty:.6f}"
        )
        assert worded.min() >= LEAST_COSINE[precision]
        assert 1 - empty <= 1.5 * (1 - LEAST_COSINE[precision])


def check_example(scratch):
    lines = [*LINES, LICENCE.replace("\n", " ") * 2]
    printed = output_of(EMBED, QUERY, given="\n".join([*lines, ""]).encode())
    ranked = [(float(row[:6]), row[8:]) for row in printed.decode().splitlines()]
    assert sorted(line for _, line in ranked) == sorted(lines), ranked
    assert all(one[0] >= other[0] for one, other in pairwise(ranked)), ranked
    for cosine, line in ranked:
        assert abs(cosine - embedding(QUERY) @ embedding(line)) < 0.02, (cosine, line)

    (scratch / "saved.txt").write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    assert output_of(EMBED, QUERY, scratch / "saved.txt", FOLDER) == printed
    refused = subprocess.run([EMBED, QUERY], input=b"tea\ncaf\xe9\n", capture_output=True)
    assert refused.returncode == 1 and b"line 2: the text is not UTF-8" in refused.stderr
    print(f"embed: the same cosines for {len(lines)} lines")


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    check_tokens(TOKENS, "word_piece", FOLDER, lambda text: tokenizer(text).input_ids)
    with tempfile.TemporaryDirectory() as name:
        check_precisions(Path(name))
        check_example(Path(name))
