"""What a program has read, as the workspace itself shows: by any library, compiled code or child process.

Each entry of a workspace starts with an access time of 0, which the kernel moves on at the first read.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection

from rparity.fingerprints import listing


def dependencies(files: Collection[str], folders: Collection[str], program: str) -> list[str]:
    """The files, and for each folder that was listed the names in it that could matter.

    Those are the names like the ones that were read from it, so that an unrelated new file makes nothing stale.
    """
    suffixes: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        suffixes[os.path.dirname(file)].add(os.path.splitext(file)[1])
    found = list(files)
    for folder in folders:
        own = suffixes[folder]
        # Python lists each folder that it imports from, whether or not the program cares what else is there.
        imports_here = ".py" in own
        if kinds := sorted(own - {".py", ""} if imports_here else own - {""}):
            found.append(listing(folder, f"({'|'.join(map(re.escape, kinds))})$"))
        elif not imports_here and not program.endswith(".py"):
            found.append(listing(folder, ""))
    return found
