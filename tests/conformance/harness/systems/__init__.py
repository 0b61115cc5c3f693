"""The real systems: each module here is named for its protocol, and calls its class SYSTEM."""

from importlib import import_module
from pkgutil import iter_modules

from ..system import System

# As in locksim, a scenario that names no protocol is played on these.
DEFAULT_PROTOCOLS = ("redlock", "zookeeper", "etcd")

SYSTEMS: dict[str, type[System]] = {
    name: import_module(f"{__name__}.{name}").SYSTEM
    for name in (*DEFAULT_PROTOCOLS, *(module.name for module in iter_modules(__path__)))
}
