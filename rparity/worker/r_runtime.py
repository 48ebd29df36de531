"""R, embedded through `rpy2.rinterface`. Values cross as raw vectors, and the R files in glue/ do the rest."""

from __future__ import annotations

import gc
import importlib.metadata
import os
import struct
from pathlib import Path
from typing import Any

from rparity.worker import linux
from rparity.worker.protocol import MAX_MESSAGE_CHARACTERS, MAX_WARNINGS, Fault, Outcome, Task, Touched

_GLUE = Path(__file__).with_name("glue")
_HEADER_BYTES = 14
# A list (type 19) of two, whose first item is two integers (type 13).
_LIST_AND_SEED = struct.Struct("<6i")
# The glue's parent is R's base, so nothing that a user defines can mask what it calls.
_SOURCE_GLUE = """function(files) {
  glue <- new.env(parent = baseenv())
  for (file in files) sys.source(file, glue, keep.source = FALSE)
  glue
}"""


class RRuntime:
    def __init__(self) -> None:
        # rpy2 starts two Rscripts to read their environment, which is far quicker with only the package that they need.
        os.environ["R_DEFAULT_PACKAGES"] = "utils"
        from rpy2 import rinterface
        from rpy2.rinterface_lib import callbacks, embedded, openrlib

        self._r, self._library, self._error = rinterface, openrlib, embedded.RRuntimeError
        self._asked_for_input = False
        callbacks.consolewrite_print = callbacks.consolewrite_warnerror = _write
        callbacks.consoleread = self._refuse_input
        # With its default heap, R collects garbage four times while it takes in one large table.
        embedded.set_initoptions(("rparity", "--vanilla", "--slave", "--min-vsize=256M"))
        rinterface.initr()
        # As under Rscript. Older versions of rpy2 have no argument for this.
        openrlib.rlib.R_Interactive = False
        files = rinterface.StrSexpVector(sorted(map(str, _GLUE.glob("*.R"))))
        self._glue = rinterface.baseenv["eval"](rinterface.parse(_SOURCE_GLUE))(files)
        self._glue["start"]()
        self._run_task = self._glue["run_task"]
        gc.freeze()

    def load(self, description: bytes) -> Outcome:
        return self._call(self._glue["load_program"], description)[0]

    def preload(self, namespaces: list[str]) -> None:
        self._glue["preload"](self._r.StrSexpVector(namespaces))

    def run(self, task: Task) -> tuple[Outcome, bool]:
        # Each argument costs a conversion, so the seed is spliced into one list with the parameters.
        opening = _LIST_AND_SEED.pack(19, 2, 13, 2, task.seed % (2**31 - 1), task.repeat)
        settings = task.parameters[:_HEADER_BYTES] + opening + task.parameters[_HEADER_BYTES:]
        if not task.rounding:
            return self._call(self._run_task, settings, task.arguments)
        with linux.rounding(task.rounding):
            return self._call(self._run_task, settings, task.arguments)

    def interrupt(self) -> None:
        self._library.rlib.R_interrupts_pending = 1

    def touched(self) -> Touched:
        own, installed, namespaces, versions = map(list, self._glue["touched"]())
        return Touched(own, installed, namespaces, list(zip(namespaces, versions)))  # noqa: B905 - R's Python may be 3.9

    def about(self) -> dict[str, str]:
        facts = self._glue["about"]()
        return {**dict(zip(facts.names, facts)), "rpy2": importlib.metadata.version("rpy2")}  # noqa: B905

    def _call(self, function: Any, *arguments: bytes) -> tuple[Outcome, bool]:
        try:
            reply = function(*[self._r.ByteSexpVector.from_memoryview(memoryview(argument)) for argument in arguments])
        except self._error as error:
            # Only an exhausted stack gets past the glue's own handlers.
            return Outcome(fault=Fault("error", str(error).strip()[:MAX_MESSAGE_CHARACTERS])), True
        if isinstance(reply, self._r.ByteSexpVector) and not self._asked_for_input:
            return Outcome(self._bytes(reply)), False
        if self._asked_for_input:
            return Outcome(fault=Fault("input", "the program waits for input; pass the value as a parameter")), True
        result, draws, fault, warnings, flags = reply
        drew, set_own_seed, left_state = flags
        outcome = Outcome(
            result=self._bytes(result) or None,
            fault=Fault(*(part[:MAX_MESSAGE_CHARACTERS] for part in fault)) if len(fault) else None,
            warnings=[warning[:MAX_MESSAGE_CHARACTERS] for warning in warnings][:MAX_WARNINGS],
            drew_random_numbers=drew,
            set_own_seed=set_own_seed,
            attachment=self._bytes(draws) or None,
        )
        return outcome, left_state

    def _bytes(self, raw: Any) -> bytes:
        # rpy2 offers a buffer for numeric vectors only.
        return self._library.ffi.buffer(self._library.RAW(raw.__sexp__._cdata), len(raw))[:]

    def _refuse_input(self, prompt: str) -> str:
        self._asked_for_input = True
        self.interrupt()
        return "\n"


def _write(output: str) -> None:
    os.write(1, output.encode(errors="replace"))
