"""Plans that change the largest policies that AWS takes."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from .figure import Figure, medians, milliseconds
from .registry import Json, Server, new_database

ACCOUNT = "arn:aws:iam::123456789012"


def allow(principals: int, actions: list[str], resources: list[str], **condition: Json) -> Json:
    roles = [f"{ACCOUNT}:role/r{number}" for number in range(principals)]
    statement = {"Effect": "Allow", "Principal": {"AWS": roles}, "Action": actions, "Resource": resources}
    return statement | ({"Condition": condition} if condition else {})


def request(consumer: str, kind: str, name: str, entries: Json, version: int = 1) -> Json:
    spec = {"policy_statements": entries}
    return {"consumer": consumer, "kind": kind, "name": name, "spec": spec, "spec_version": version}


def beside_a_large_statement() -> list[Json]:
    def line(action: str) -> Json:
        return request("prod/b", "s3_bucket", "large", {"b": allow(1, [action], ["arn:aws:s3:::large/b/*"])})

    large = allow(200, ["s3:GetObject"], [f"arn:aws:s3:::large/p{number}/*" for number in range(300)])
    return [request("prod/a", "s3_bucket", "large", {"a": large}), line("s3:GetObject"), line("s3:PutObject")]


def many_condition_values() -> list[Json]:
    def key(end: str) -> Json:
        values = {"kms:EncryptionContext:id": [f"{number:03x}{end}" for number in range(4000)]}
        statement = allow(30, [f"kms:Action{number}" for number in range(30)], ["*"], StringLike=values)
        return request("prod/a", "kms_key", "alias/values", {"a": statement})

    return [key("x"), key("*")]


def many_wildcards() -> list[Json]:
    def key(consumer: str, end: str, version: int) -> Json:
        resources = [f"arn:a:b:{'?' * 40}{number}{end}" for number in range(400)]
        return request(consumer, "kms_key", "alias/wildcards", {"a": allow(100, ["kms:Decrypt"], resources)}, version)

    return [key("prod/a", "x", 1), key("prod/b", "x", 1), key("prod/a", "*", 2)]


def plans(servers: ExitStack) -> Iterator[Figure]:
    server = Server(servers, new_database())
    admin, team = server.admin(), server.scoped()
    for shape in beside_a_large_statement, many_condition_values, many_wildcards:
        *in_force, change = shape()
        for earlier in in_force:
            admin.post("/v1/ensure", earlier)
        (took,) = medians(21, partial(milliseconds, partial(team.post, "/v1/plan", change, "update")))
        yield Figure(f"ms for a plan, {shape.__name__.replace('_', ' ')}", took, at_most=100)
    yield Figure("the server's peak meanwhile, in MiB", server.mebibytes("VmHWM"), at_most=100)
