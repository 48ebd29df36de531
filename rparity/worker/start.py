"""Start a worker: `python start.py r|python SCRATCH CHANNEL`. Only a first worker is given the scratch folder.

rparity is not installed in this interpreter. So the package is loaded by its path, which keeps the harness's other
packages off the search path.
"""

import importlib.util
import sys
from pathlib import Path


def main(language: str, scratch: str, descriptor: str) -> None:
    package = Path(__file__).resolve().parents[1]
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != package / "worker"]
    least = (3, 9) if language == "r" else (3, 10)
    if sys.version_info < least:
        sys.exit("Python {}.{} or later is needed, and this is {}.{}".format(*least, *sys.version_info))
    spec = importlib.util.spec_from_file_location("rparity", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["rparity"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    from rparity.worker.node import Node, Runtime
    from rparity.worker.unix import channel_of

    def make_runtime() -> Runtime:
        if language == "r":
            from rparity.worker.r_runtime import RRuntime

            return RRuntime()
        from rparity.worker.python_runtime import PythonRuntime

        return PythonRuntime()

    node, channel = Node(make_runtime), channel_of(descriptor)
    node.serve_as_first(channel, scratch) if scratch else node.serve(channel)


if __name__ == "__main__":
    main(*sys.argv[1:])
