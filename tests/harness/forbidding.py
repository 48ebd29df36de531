"""Runs a command on a kernel that seems to lack features, as in Docker: `forbidding.py FEATURE,... COMMAND ...`."""

import ctypes
import errno
import os
import platform
import struct
import sys

UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
LANDLOCK = 444
NEW_MOUNTS_ALONE = 0x20000
LOAD, IF_EQUAL, RETURN = 0x20, 0x15, 0x06
REFUSE, ALLOW = (RETURN, 0, 0, 0x50000 | errno.EPERM), (RETURN, 0, 0, 0x7FFF0000)
FILTERS = {
    "nothing": [],
    # Root may then mount only as other users do, inside a user namespace.
    "privilege": [(IF_EQUAL, 0, 3, UNSHARE), (LOAD, 0, 0, 16), (IF_EQUAL, 0, 1, NEW_MOUNTS_ALONE), REFUSE],
    "mounts": [(IF_EQUAL, 0, 1, UNSHARE), REFUSE],
    "landlock": [(IF_EQUAL, 0, 1, LANDLOCK), REFUSE],
}

if __name__ == "__main__":
    rules = [rule for feature in sys.argv[1].split(",") for rule in [(LOAD, 0, 0, 0), *FILTERS[feature]]] + [ALLOW]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    libc, number = ctypes.CDLL(None), ctypes.c_ulong
    assert libc.prctl(38, *map(number, (1, 0, 0, 0))) == 0
    assert libc.prctl(22, number(2), struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
    os.execvp(sys.argv[2], sys.argv[2:])
