"""Durations and distributions as locksim writes them. Times are seconds."""

import math
import re
from collections.abc import Callable
from random import Random
from statistics import NormalDist

from .errors import Refused

Distribution = Callable[[Random], float]

UNIT_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "m": 60.0, "h": 3600.0, "d": 86400.0}


def duration(value: object) -> float:
    text = str(value).strip()
    if text == "0":
        return 0.0
    match = re.fullmatch(r"([-+]?(?:\d+\.?\d*|\.\d+))\s*([a-z]+)", text)
    if not match or match[2] not in UNIT_SECONDS:
        raise Refused(f'"{value}" is not a duration such as "2.5s"')
    return float(match[1]) * UNIT_SECONDS[match[2]]


def distribution(value: object) -> Distribution:
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", str(value))
    if not call:
        constant = duration(value)
        return lambda random: constant
    words = [call[1], *(argument.strip() for argument in call[2].split(","))]
    match words:
        case ["uniform", low, high]:
            bounds = duration(low), duration(high)
            return lambda random: random.uniform(*bounds)
        case ["exp", mean]:
            scale = duration(mean)
            return lambda random: scale * random.expovariate(1)
        case ["lognormal", median, p99]:
            mu = math.log(duration(median))
            sigma = (math.log(duration(p99)) - mu) / NormalDist().inv_cdf(0.99)
            return lambda random: random.lognormvariate(mu, sigma)
        case ["pareto", minimum, shape]:
            scale, alpha = duration(minimum), float(shape)
            return lambda random: scale * random.paretovariate(alpha)
        case ["samples", *listed]:
            samples = [duration(text.strip("[]")) for text in listed]
            return lambda random: random.choice(samples)
    raise Refused(f'"{value}" is not a distribution that the real run can draw from')
