# SPDX-License-Identifier: GPL-3.0-or-later
"""Computes, and then writes 32 MiB in one call that keeps the GIL, as some extensions do."""
import ctypes
import time

data = bytes(32 << 20)
end = time.process_time() + 0.1
while time.process_time() < end:
    sum(range(5000))
ctypes.PyDLL(None).write(1, data, ctypes.c_size_t(len(data)))
