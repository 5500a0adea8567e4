"""A result, and how two things are compared fairly on a noisy machine."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Figure:
    name: str
    value: float
    detail: str = ""
    at_least: float = -math.inf
    at_most: float = math.inf

    def holds(self) -> bool:
        return self.at_least <= self.value <= self.at_most

    def __str__(self) -> str:
        target = f"<= {self.at_most:g}" if self.at_most < math.inf else f">= {self.at_least:g}"
        verdict = "ok" if self.holds() else "MISSED"
        if (self.at_least, self.at_most) == (-math.inf, math.inf):
            target = verdict = ""
        return f"{self.name:<52}{self.value:>8.2f}  {target:<8}{verdict:<8}{self.detail}"


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """The measures take turns, so that a slow spell of the machine falls on all of them."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples)]
