"""Loads published models, where rounding random weights would say nothing about accuracy."""

from pathlib import Path

import torch
import transformers

from . import pytorch


def load(name: str, kind: type[transformers.PreTrainedModel]) -> transformers.PreTrainedModel:
    pytorch.set_up()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return kind.from_pretrained(name, dtype=torch.float32).requires_grad_(False)


def token_ids(name: str, count: int) -> torch.Tensor:
    """A batch of one text, which is this project's licence."""
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(name)
    text = (Path(__file__).resolve().parents[2] / "LICENSE").read_text() * 2
    return tokenizer(text, truncation=True, max_length=count, return_tensors="pt").input_ids
