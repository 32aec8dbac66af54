"""Runs a program with Intel's runtime as the only platform: on_intel.py PREFIX COMMAND"""

import os
import sys

from platforms import require_only

SKIPPED = 77  # as Meson reads an exit status

prefix, *command = sys.argv[1:]
if not prefix:
    print("Intel's OpenCL runtime needs x86-64, and a client for conda-forge")
    sys.exit(SKIPPED)
os.environ.update(LD_LIBRARY_PATH=f"{prefix}/lib", OCL_ICD_VENDORS=f"{prefix}/etc/OpenCL/vendors")
require_only("Intel(R) OpenCL")
os.execv(command[0], command)
