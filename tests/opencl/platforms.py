"""Checks which OpenCL driver a test is about to get. Run by itself, it prints the platforms."""

import subprocess
import sys
from ctypes import CDLL, byref, c_size_t, c_uint, c_void_p, create_string_buffer

CL_PLATFORM_NAME = 0x0902


def require_only(name):
    """Asks a new process, since the loader reads its environment as it starts."""
    found = subprocess.check_output([sys.executable, __file__], text=True).splitlines()
    assert found == [name], f"the platforms are {found}, not {name} alone"


if __name__ == "__main__":
    cl, ids, count = CDLL("libOpenCL.so.1"), (c_void_p * 8)(), c_uint()
    cl.clGetPlatformIDs(8, ids, byref(count))
    for each in ids[: count.value]:
        text = create_string_buffer(99)
        cl.clGetPlatformInfo(c_void_p(each), CL_PLATFORM_NAME, c_size_t(99), text, None)
        print(text.value.decode())
