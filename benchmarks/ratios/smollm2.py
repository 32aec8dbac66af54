"""SmolLM2-135M with its published weights, written as a GGUF file for llama.cpp."""

import tempfile
from pathlib import Path

import gguf
import numpy as np
import torch
import transformers

from . import pretrained, pytorch
from .workload import Array, Case

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_LENGTH = 128  # as in harness/decoding.hpp


def interleaved(weight: torch.Tensor, heads: int) -> torch.Tensor:
    """Hugging Face rotates the two halves of a head together, and llama.cpp its neighbours."""
    return weight.unflatten(0, (heads, 2, -1)).transpose(1, 2).flatten(0, 2)


def describe(writer: gguf.GGUFWriter, config: transformers.LlamaConfig) -> None:
    writer.add_tokenizer_model("none")  # it is given token ids
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])


def gguf_bytes(model: transformers.LlamaForCausalLM, file_type: str) -> Array:
    """As from llama.cpp's own converter: matrices in `file_type`, and norms in float."""
    config = model.config
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.gguf"
        writer = gguf.GGUFWriter(path, "llama")
        describe(writer, config)
        for key, weight in model.model.state_dict(prefix="model.").items():
            layer = key.split(".")[-2]
            values = interleaved(weight, heads[layer]) if layer in heads else weight
            kind = gguf.GGMLQuantizationType[file_type if weight.dim() == 2 else "F32"]
            name = names.get_name(key, try_suffixes=[".weight"])
            writer.add_tensor(name, gguf.quantize(values.numpy(), kind), raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return np.fromfile(path, np.uint8)


def next_token(file_type: str) -> Case:
    model = pretrained.load(NAME, transformers.LlamaForCausalLM)
    ids = pretrained.token_ids(NAME, PROMPT_LENGTH + 1)
    logits = model(ids).logits[0, -1]
    bits = {key: x.bfloat16().view(torch.int16) for key, x in model.model.state_dict().items()}
    inputs = pytorch.arrays({"x": ids.float(), **bits})
    return Case({**inputs, "model.gguf": gguf_bytes(model, file_type)}, exact=logits.numpy())
