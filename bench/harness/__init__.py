"""What the benchmarks share: a server of their own, and contenders that take turns."""

from .api import Api
from .commands import BELLJAR, ROOT, enter_venv, output_of, without_settings
from .contest import Contender, compete, percentile
from .machine import descendants, hardware, megabytes
from .serving import POOL_FALLS_BACK_SECONDS, Service, server, service

__all__ = [
    "BELLJAR",
    "POOL_FALLS_BACK_SECONDS",
    "ROOT",
    "Api",
    "Contender",
    "Service",
    "compete",
    "descendants",
    "enter_venv",
    "hardware",
    "megabytes",
    "output_of",
    "percentile",
    "server",
    "service",
    "without_settings",
]
