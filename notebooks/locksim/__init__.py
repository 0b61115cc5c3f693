"""Results of the locksim simulator as pandas frames.

The functions call the `locksim` program: the one that the environment variable LOCKSIM names, or else the
one on PATH. Settings are written as on its command line: {"lock.ttl": "5s"}.
"""

from locksim.command import Error
from locksim.frames import advise, compare, risk, run, sweep

__all__ = ["Error", "advise", "compare", "risk", "run", "sweep"]
