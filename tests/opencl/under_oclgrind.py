"""Runs a doctest program on Oclgrind, and fails if that reports anything: under_oclgrind.py COMMAND

Oclgrind exits with 0 whatever it finds, and its wrapper does not catch `dlopen`. So it is made the
only platform, and its log is read.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from platforms import require_only

DRIVER = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")

with tempfile.TemporaryDirectory() as folder:
    log = Path(folder, "log")
    Path(folder, "oclgrind.icd").write_text(f"{DRIVER}\n")
    os.environ.update(OCL_ICD_VENDORS=folder, OCLGRIND_LOG=str(log), OCLGRIND_DATA_RACES="1")
    os.environ.update(OCLGRIND_CHECK_API="1", OCLGRIND_UNIFORM_WRITES="1")
    # The optimiser could drop a stray read, and Oclgrind 21.10 gets some of its output wrong.
    os.environ.update(OCLGRIND_BUILD_OPTIONS="-cl-opt-disable")
    # It deletes its own images as a smaller type.
    os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":new_delete_type_mismatch=0"
    require_only("Oclgrind")
    ran = subprocess.run(sys.argv[1:], stderr=subprocess.PIPE, text=True, check=False)
    # Oclgrind's compiler counts its warnings aloud, though `-w` asks for none.
    findings = log.read_text() + re.sub(r"(?m)^\d+ warnings? generated\.\n", "", ran.stderr)
    sys.exit(findings[:20000] or ran.returncode)
