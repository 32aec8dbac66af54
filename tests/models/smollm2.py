"""Compares SmolLM2's precisions with transformers: smollm2.py TOKENS GENERATE RUN_SMOLLM2..."""

import sys

import numpy as np
import torch
import transformers
from language import ROOT, by_precision, check_tokens, folder_of, output_of

TOKENS, GENERATE, *RUNNERS = sys.argv[1:]
NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = folder_of(NAME, "config.json", "vocab.json", "merges.txt", "model.safetensors")
PROMPT_LENGTH, CONTEXT = 20, 1024
# The checkpoint is in bfloat16, so the first two round nothing.
MOST_CHANGE = {"full": 1e-4, "bfloat16": 1e-4, "half": 1e-3, "int8": 0.01, "int8_dynamic": 0.03}
MOST_INT8_MEGABYTES = 260
QUESTIONS = ["What is the capital of France?", "What is 12 + 30?"]

# AutoTokenizer may choose a class that replaces the model's pre-tokenizer with GPT-2's.
tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(NAME)
model = transformers.AutoModelForCausalLM.from_pretrained(FOLDER, dtype=torch.float32)


def chat_ids(question):
    turns = [{"role": "user", "content": question}]
    return tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_dict=False)


def check_precisions(name):
    ids = tokenizer((ROOT / name).read_text()).input_ids[: CONTEXT + 1]
    wanted = model(torch.tensor([ids[:-1]])).logits[0, PROMPT_LENGTH - 1 :]

    def perplexity(logits):
        return torch.nn.functional.cross_entropy(logits, torch.tensor(ids[PROMPT_LENGTH:])).exp()

    for precision, program in by_precision(RUNNERS).items():
        written = output_of(program, FOLDER, *map(str, [PROMPT_LENGTH, *ids[:-1]]))
        floats = np.frombuffer(written, np.float32)
        loaded, got, used = floats[0], torch.tensor(floats[1:-1]).view_as(wanted), floats[-1]
        change = perplexity(got) / perplexity(wanted) - 1
        share = (got - wanted).abs().max() / wanted.abs().max()
        same = (got.argmax(1) == wanted.argmax(1)).float().mean()
        print(
            f"smollm2 on {name}, {precision}: perplexity {perplexity(got):.4f} ({change:+.2%}), "
            f"the same next token {same:.1%}, logits within {share:.1e} of the largest; "
            f"{loaded:.0f} MB once loaded, {used:.0f} MB after {len(ids) - 1} tokens"
        )
        assert abs(change) <= MOST_CHANGE[precision]
        assert precision not in ("full", "bfloat16") or share <= 1e-4
        assert precision != "int8" or max(loaded, used) < MOST_INT8_MEGABYTES


def check_example():
    """Rounded weights may break a near tie, so a token need only be close to the likeliest."""
    for question in QUESTIONS:
        answer = output_of(GENERATE, question, "200", NAME).decode().removesuffix("\n")
        print(f"generate: {question} {answer}")
        given, ids = chat_ids(question), [*tokenizer(answer).input_ids, tokenizer.eos_token_id]
        logits = model(torch.tensor([given + ids[:-1]])).logits[0, len(given) - 1 :]
        shortfall = logits.amax(1) - logits[range(len(ids)), ids]
        assert shortfall.max() < 0.5, shortfall


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    check_tokens(TOKENS, "chat", FOLDER, chat_ids)
    gpt2 = "openai-community/gpt2"
    encode = transformers.AutoTokenizer.from_pretrained(gpt2).encode
    check_tokens(TOKENS, "gpt2", folder_of(gpt2, "vocab.json", "merges.txt"), encode)
    check_precisions("LICENSE")
    check_precisions("docs/numerics.md")  # The model knows the licence by heart, but not this.
    check_example()
