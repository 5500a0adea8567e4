"""Runs the measures that `scripts/bench` names, and prints each figure beside its target."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from . import cold, failures, large, plans, replicas, scale, three_ways, waiters
from .figure import Figure
from .registry import sql

MEASURES: dict[str, Callable[[ExitStack], Iterator[Figure]]] = {
    "cold": cold.plans,
    "plans": plans.throughput,
    "large": large.plans,
    "joins": plans.joins,
    "replicas": replicas.joins,
    "calls": plans.aws_calls,
    "terraform": plans.terraform,
    "provider": three_ways.plans,
    "waiters": waiters.wake,
    "sharing": waiters.share,
    "outage": failures.outage,
    "takeover": failures.takeover,
    "scale": scale.latency,
    "memory": scale.memory,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - MEASURES.keys():
        sys.exit(f"unknown measure {', '.join(sorted(unknown))}; choose from {', '.join(MEASURES)}")
    print(f"{os.cpu_count()} cores, Postgres {sql('postgres', 'show server_version')}")
    misses = 0
    for name in names or MEASURES:
        print(f"==> {name}", flush=True)
        with ExitStack() as servers:
            for figure in MEASURES[name](servers):
                print(figure, flush=True)
                misses += not figure.holds()
    return 1 if misses else 0


sys.exit(main(sys.argv[1:]))
