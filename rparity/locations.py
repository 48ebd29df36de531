"""Where the workflow and the cache are."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent

# A checkout is read in place, so that edits count at once. A wheel carries a copy beside the package.
_checkout = PACKAGE.parent
WORKFLOW_ROOT = _checkout if (_checkout / "workflow" / "envs" / "r.yaml").exists() else _checkout / "rparity_workflow"
BUILT_IN_PAIRS = WORKFLOW_ROOT / "workflow" / "pairs"


def absolute_python_path() -> str:
    """PYTHONPATH for a process that starts in another folder."""
    entries = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    return os.pathsep.join(map(os.path.abspath, entries))


def cache_folder() -> Path:
    return platformdirs.user_cache_path("rparity")
