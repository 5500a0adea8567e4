"""Many callers join one role at once, on one replica and on three."""

import itertools
import re
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from .figure import Figure, medians
from .registry import Client, Server, new_database, role

CALLERS = 24
ROUNDS = 5
SECONDS = 4


def start(servers: ExitStack, count: int) -> list[Server]:
    database = new_database()
    replicas = [Server(servers, database) for _ in range(count)]
    replicas[0].admin().post("/v1/ensure", role("prod/first", f"on-{count}"))
    return replicas


def joins_a_second(replicas: list[Server]) -> float:
    token, name = replicas[0].scoped().token, f"on-{len(replicas)}"
    started = time.perf_counter()

    def keep_joining(replica: Server) -> int:
        client, joined = Client(replica.port, token), 0
        while time.perf_counter() < started + SECONDS:
            client.post("/v1/ensure", role(f"prod/{uuid.uuid4()}", name), "join")
            joined += 1
        return joined

    with ThreadPoolExecutor(CALLERS) as threads:
        callers = itertools.islice(itertools.cycle(replicas), CALLERS)
        total = sum(threads.map(keep_joining, callers))
    return total / (time.perf_counter() - started)


def lapsed_claims(replica: Server) -> int:
    metrics = replica.admin().open("/metrics").read().decode()
    return int(re.findall(r"(?m)^ensured_claims_lapsed_total (\d+)", metrics)[0])


def joins(servers: ExitStack) -> Iterator[Figure]:
    one, three = start(servers, 1), start(servers, 3)
    rates = [partial(joins_a_second, replicas) for replicas in (one, three)]
    on_one, on_three = medians(ROUNDS, *rates)
    detail = f"{on_three:.0f} and {on_one:.0f} a second"
    name = "joins of one role on three replicas against one"
    yield Figure(name, on_three / on_one, detail, at_least=0.8)
    lapsed = sum(map(lapsed_claims, one + three))
    yield Figure("claims that lapsed meanwhile", lapsed, at_most=0)
