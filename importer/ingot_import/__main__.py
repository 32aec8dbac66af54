"""Runs the command, as `python -m ingot_import`."""

import sys

from .cli import main

sys.exit(main())
