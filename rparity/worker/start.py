"""Start a worker: `python start.py r|python SOCKET SCRATCH`.

The interpreter may be R's, where rparity is not installed. So the package is loaded by its path, which keeps the
harness's other packages off that interpreter's search path.
"""

import importlib.util
import os
import socket
import sys
from pathlib import Path


def main(side: str, descriptor: str, scratch: str) -> None:
    package = Path(__file__).resolve().parents[1]
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != package / "worker"]
    spec = importlib.util.spec_from_file_location("rparity", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["rparity"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    from rparity.worker.node import Runtime, serve_first

    def make_runtime() -> Runtime:
        if side == "r":
            from rparity.worker.r_runtime import RRuntime

            return RRuntime()
        from rparity.worker.python_runtime import PythonRuntime

        return PythonRuntime()

    os.set_inheritable(int(descriptor), False)
    serve_first(socket.socket(fileno=int(descriptor)), make_runtime, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
