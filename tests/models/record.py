"""Runs the reference models in PyTorch, for compare.py: record.py FOLDER NAME..."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import timm
import torch
import torchvision
import transformers
from inputs import ON_THE_HUB, PROMPTS, SIDES, picture, sound
from safetensors.torch import load_file

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def normalised(name):
    margin = (SIDES[name] - 224) // 2
    crop = picture(SIDES[name])[margin : margin + 224, margin : margin + 224]
    image = torchvision.transforms.functional.to_tensor(crop)
    mean, deviation = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    return torchvision.transforms.functional.normalize(image, mean, deviation)[None]


def classifier(folder, name):
    model = timm.create_model(ON_THE_HUB[name].removeprefix("timm/"), pretrained=True).eval()
    np.save(folder / f"{name}.npy", model(normalised(name)).numpy())


def gpt2(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    model = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    texts = []
    for prompt in PROMPTS:
        given = tokenizer(prompt, return_tensors="pt")
        [ids] = model.generate(**given, max_new_tokens=50, do_sample=False)
        assert len(ids) == given.input_ids.numel() + 50, "the text ended early"
        texts.append(tokenizer.decode(ids, clean_up_tokenization_spaces=False))
    (folder / "gpt2.json").write_text(json.dumps(texts))


def amp(folder):
    model = runpy.run_path(str(EXAMPLES / "amp_train.py"))["Amplifier"]()
    model.load_state_dict(load_file(EXAMPLES / "amp.safetensors"))
    np.save(folder / "amp.npy", model(torch.tensor(sound())[None] / 32768)[0].numpy())


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:]:
        if name in ON_THE_HUB:
            classifier(Path(sys.argv[1]), name)
        else:
            {"gpt2": gpt2, "amp": amp}[name](Path(sys.argv[1]))
