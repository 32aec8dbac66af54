"""Runs a program where one library is the only OpenCL: as_vendor.py NAME LIBRARY COMMAND

The usual loader is still there, but has no platform.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

name, library, *command = sys.argv[1:]
with tempfile.TemporaryDirectory() as folder:
    Path(folder, name).symlink_to(Path(library).resolve())
    os.environ.update(LD_LIBRARY_PATH=folder, OCL_ICD_VENDORS=folder)
    sys.exit(subprocess.call(command))
