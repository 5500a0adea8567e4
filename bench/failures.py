"""How long callers wait when AWS hangs, and when a replica dies."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack

from .figure import Figure, milliseconds
from .registry import Server, new_database, role, sql

ROUNDS = 5


def cut_off(servers: ExitStack, database: str) -> Server:
    """A replica whose AWS takes connections and never answers."""
    silent = servers.enter_context(socket.create_server(("127.0.0.1", 0)))
    server = Server(servers, database, AWS_ENDPOINT_URL=f"http://127.0.0.1:{silent.getsockname()[1]}")
    servers.callback(server.process.kill)
    return server


def outage(servers: ExitStack) -> Iterator[Figure]:
    database, request = new_database(), role("prod/orders", "outage")
    Server(servers, database).admin().post("/v1/ensure", request)
    client = cut_off(servers, database).admin()

    def plan() -> None:
        answer = client.post("/v1/plan", request | {"refresh": True}, "none")
        assert [warning["code"] for warning in answer["warnings"]] == ["unverified"]

    yield Figure("seconds for a plan while AWS hangs", max(milliseconds(plan) for _ in range(ROUNDS)) / 1000, at_most=5)


def takeover(servers: ExitStack) -> Iterator[Figure]:
    database = new_database()
    survivor = Server(servers, database).admin()
    survivor.post("/v1/ensure", role("prod/orders", "contested"))

    def kill_and_finish(number: int) -> float:
        request = role("prod/orders", "contested")
        request["spec"]["description"] = str(number)
        victim = cut_off(servers, database)
        caller = victim.admin()
        caller.send("/v1/ensure", request)
        while sql(database, "select count(*) from claims") == "0":
            time.sleep(0.01)
        victim.process.kill()
        return milliseconds(lambda: survivor.post("/v1/ensure", request, "update"))

    slowest = max(kill_and_finish(number) for number in range(ROUNDS))
    yield Figure("seconds from a kill until another replica is done", slowest / 1000, at_most=5)
