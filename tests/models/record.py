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
from inputs import PROMPTS, SIDES, picture, sound
from safetensors.torch import load_file, save_file

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def normalised(name):
    margin = (SIDES[name] - 224) // 2
    crop = picture(SIDES[name])[margin : margin + 224, margin : margin + 224]
    image = torchvision.transforms.functional.to_tensor(crop)
    mean, deviation = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    return torchvision.transforms.functional.normalize(image, mean, deviation)[None]


def resnet18(folder):
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    np.save(folder / "resnet18.npy", model(normalised("resnet18")).numpy())


def mobilenet(folder):
    """torchvision's, seeded and with calibrated norms, under timm's names; it needs no download."""
    torch.manual_seed(0)
    model, image = torchvision.models.mobilenet_v2(), normalised("mobilenet")
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
            layer.weight.uniform_(0.5, 1.5)
            layer.bias.uniform_(-0.5, 1)
    for _ in range(4):
        model(torch.rand(4, 3, 1, 1) * 2 * image + torch.randn(4, 3, 224, 224) / 4)
    twin = timm.create_model("mobilenetv2_100").eval()
    twin.load_state_dict(dict(zip(twin.state_dict(), model.state_dict().values(), strict=True)))
    logits = model.eval()(image)
    torch.testing.assert_close(twin(image), logits)

    (folder / "mobilenet").mkdir(exist_ok=True)
    save_file(twin.state_dict(), folder / "mobilenet/model.safetensors")
    (folder / "mobilenet/config.json").write_text('{"architecture": "mobilenetv2_100"}')
    np.save(folder / "mobilenet.npy", logits.numpy())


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
        {f.__name__: f for f in (resnet18, mobilenet, gpt2, amp)}[name](Path(sys.argv[1]))
