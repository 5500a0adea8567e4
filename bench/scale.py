"""A registry of 100,000 resources and 1,000,000 dependencies, against a tenth of that."""

import hashlib
import random
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial

from .figure import Figure, medians, milliseconds
from .registry import HERE, Client, Json, Server, new_database, role, run

SMALL, LARGE = 10_000, 100_000
FORMATS = ["csv", "json", "dot", "mermaid"]
SOAK_MINUTES = 5
NEVER_LOOKS = {"ENSURED_MAX_AGE": "1d", "ENSURED_DRIFT_BUDGET": "0"}


@cache
def seeded(size: int) -> str:
    print(f"    loading {size:,} resources", flush=True)
    # moto outlives each database, and the first plan of a role that was found there looks at it again.
    template = f"template-{size}"
    with ExitStack() as servers:
        server = Server(servers, new_database())
        for slot in range(10):
            server.admin().post("/v1/ensure", role(f"slot-{slot}", template, declares=slot < 3))
    variables = ["-vON_ERROR_STOP=1", f"-vsize={size}", f"-vtemplate={template}"]
    run("psql", "-Xq", *variables, "-d", server.database, "-f", str(HERE / "seed.sql"))
    return server.database


class Copy:
    """One of the roles of `seed.sql` that needs no attention, with its first declarer."""

    def __init__(self, size: int, chance: random.Random, consumer: int | None = None) -> None:
        consumers = size // 50
        consumer = chance.choice([n for n in range(consumers) if n % 100 < 97]) if consumer is None else consumer
        number = consumer + consumers * chance.randrange(50)
        self.name, self.team = f"role-{number}", f"team-{consumer // 20}"
        self.id = uuid.UUID(hashlib.md5(str(number).encode()).hexdigest())
        self.consumer = f"{self.team}/service-{consumer}"

    def request(self) -> Json:
        return role(self.consumer, self.name)


READS: dict[str, Callable[[Copy], str]] = {
    "lookup": lambda copy: f"/v1/lookup?kind=iam_role&name={copy.name}",
    "overview": lambda _: "/",
    "search": lambda copy: f"/?q={copy.name}",
    "search by ARN": lambda copy: f"/?q=arn:aws:iam::123456789012:role/{copy.name}",
    "filter by owner": lambda copy: f"/?owner={copy.team}",
    "resource page": lambda copy: f"/resources/{copy.id}",
    "consumers": lambda _: "/consumers",
    "consumer page": lambda copy: f"/consumer?name={copy.consumer}",
    "behind": lambda _: "/behind",
    "graph page": lambda _: "/graph",
    "history": lambda _: "/history",
    "history of one action": lambda _: "/history?action=revoke",
    "history of one person": lambda copy: f"/history?actor={hashlib.md5(copy.team.encode()).hexdigest()[:8]}",
}


def compare(name: str, rounds: int, most: float, small: Callable[[], float], large: Callable[[], float]) -> Figure:
    before, after = medians(rounds, small, large)
    return Figure(name, after / before, f"{after:.2f} and {before:.2f} ms", at_most=most)


def latency(servers: ExitStack) -> Iterator[Figure]:
    chance = random.Random(1)
    both = {size: Server(servers, seeded(size), **NEVER_LOOKS) for size in (SMALL, LARGE)}

    def timed(viewer: str, ask: Callable[[Client, Copy], object], size: int) -> Callable[[], float]:
        client = both[size].admin() if viewer == "admin" else both[size].scoped("team-7/*")
        own = (lambda: None) if viewer == "admin" else (lambda: chance.randrange(140, 160))
        return lambda: milliseconds(partial(ask, client, Copy(size, chance, own())))

    def plan(client: Client, copy: Copy) -> object:
        return client.post("/v1/plan", copy.request(), "none")

    def read(path: Callable[[Copy], str], client: Client, copy: Copy) -> object:
        return client.get(path(copy))

    asks: dict[str, Callable[[Client, Copy], object]] = {"plan": plan}
    asks |= {name: partial(read, path) for name, path in READS.items()}
    for name, ask in asks.items():
        for viewer in "admin", "one team's token":
            yield compare(f"{name}, as {viewer}", 101, 1.5, *(timed(viewer, ask, size) for size in both))

    # Linear is 10, and the rest allows for indexes that no longer fit Postgres's cache.
    for path in ["/v1/order", "/order", *(f"/v1/graph?format={name}" for name in FORMATS)]:
        small, large = (partial(milliseconds, partial(server.admin().get, path)) for server in both.values())
        yield compare(path, 3, 15, small, large)


def memory(servers: ExitStack) -> Iterator[Figure]:
    chance, server = random.Random(1), Server(servers, seeded(LARGE), **NEVER_LOOKS)
    requests = [Copy(LARGE, chance).request() for _ in range(20_000)]
    planner, reader, resident = server.scoped("team-*"), server.admin(), []
    with ThreadPoolExecutor() as threads:
        load = threads.submit(planner.plans_a_second, requests, SOAK_MINUTES * 60)
        for minute in range(SOAK_MINUTES):
            ends = time.monotonic() + 60
            reader.get("/v1/order")
            reader.get(f"/v1/graph?format={FORMATS[minute % len(FORMATS)]}")
            while time.monotonic() < ends:
                reader.get(chance.choice(list(READS.values()))(Copy(LARGE, chance)))
            resident.append(server.mebibytes("VmRSS"))
    detail = f"under {load.result():.0f} plans a second, with pages, exports and the order"
    yield Figure("MiB at the peak", server.mebibytes("VmHWM"), detail, at_most=100)
    detail = "MiB after each minute: " + ", ".join(f"{amount:.0f}" for amount in resident)
    yield Figure("memory after the last minute against the second", resident[-1] / resident[1], detail, at_most=1.1)
