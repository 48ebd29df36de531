"""Removing what a program has left, however it has set the permissions."""

import os
import shutil
import stat
from contextlib import suppress


def remove_tree(path: str) -> None:
    """A link is removed, and never followed."""
    with suppress(OSError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        shutil.rmtree(path, ignore_errors=True)
        # Only what is locked is still there, and otherwise this fails.
        os.chmod(path, stat.S_IRWXU)
        for name in os.listdir(path):
            remove_tree(os.path.join(path, name))
        os.rmdir(path)
