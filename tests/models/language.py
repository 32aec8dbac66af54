"""What the checks of MiniLM and SmolLM2 share: texts, the models' files, and the tokenizers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from inputs import PROMPTS
from transformers.utils import cached_file

ROOT = Path(__file__).resolve().parents[2]
LICENCE = (ROOT / "LICENSE").read_text()
TEXTS = [
    *PROMPTS,
    LICENCE,
    "",
    " \t\r\n",
    "İstanbul'da ΟΔΟΣ Straße ǅ Ångström, e\u0301te\u0301, Việt Nam, Ёлка и йод",
    "한국어 がぎぐ カタカナ 中文，标点。𠀀 हिन्दी ไทย العَرَبِيَّة עִבְרִית",  # noqa: RUF001
    "\ufeffsoft\u00adhyphen zero\u200bwidth no\u00a0break\u2028line\u3000wide \x04\x0b\x7f\ufffd",
    "“quoted” a+b=c^2 <tag> $5 €5 ½ x² ٣٤ Ⅷ … 3.14159  1,000,000\n  42 ©®™ 👨‍👩‍👧",
    "[CLS] a [MASK]b [mask] [SEP",
    f"unaffable {'a' * 100} {'a' * 101} snow☃man",
]


def output_of(*command, given=b""):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def folder_of(name, *files):
    """Fills the examples' own cache, so that each file is downloaded once for both."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ingot" / name
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (folder / file).exists():
            partial = folder / f"{file}.part{os.getpid()}"
            shutil.copyfile(cached_file(name, file), partial)
            partial.rename(folder / file)
    return folder


def check_tokens(program, kind, folder, encode):
    found = json.loads(output_of(program, kind, folder, given=json.dumps(TEXTS).encode()))
    for text, ids in zip(TEXTS, found, strict=True):
        assert ids == encode(text), f"{text!r} gives {ids}, not {encode(text)}"
    print(f"{kind}: the same tokens for {len(TEXTS)} texts")


def by_precision(programs):
    """Each program's name ends with its precision, as in run_minilm_int8."""
    return {Path(program).name.split("_", 2)[2]: program for program in programs}
