"""Without exceptions, a call computes as ever, and a failure aborts: strict.py PROGRAM"""

import math
import signal
import subprocess
import sys

result = subprocess.run([sys.argv[1]], capture_output=True, text=True)
assert abs(float(result.stdout) - math.log(3)) < 1e-5, result  # of three equal logits
assert result.returncode == -signal.SIGABRT, result
assert "label 3 is out of range for 3 classes" in result.stderr, result
