"""One call with what each side made of it."""

from typing import NamedTuple

from rparity.inputs.call import Call
from rparity.worker.protocol import Outcome


class Trial(NamedTuple):
    call: Call
    r: Outcome
    python: Outcome
