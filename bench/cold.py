"""Plans for which the registry has no fresh look, with default settings and AWS 50 ms away."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from .far_away import FarAway
from .figure import Figure, medians
from .registry import Server, new_database, unpaced
from .three_ways import HEADS, ROLES, applied, install_provider
from .tool import Tool

ROUNDS = 3
# Longer than the default ENSURED_MAX_AGE.
COOLS_IN = 5.5

BUCKETS = {
    "aws": 'provider "aws" { s3_use_path_style = true }\nresource "aws_s3_bucket" "it" {\n  bucket = each.key',
    "provider": HEADS["provider"].replace("iam_role", "s3_bucket") + "\n  name = each.key",
}
BUCKET = """
  for_each = toset([for number in range(%d) : "%s-${number}"])
}
"""


def compare(program: str, heads: dict[str, str], body: str, count: int) -> tuple[float, float, float, float]:
    """Gives the milliseconds of the aws provider and of ours, and then their calls. Each has an account to itself."""
    with ExitStack() as servers:
        theirs, ours, database = FarAway(servers), FarAway(servers), new_database()
        with ExitStack() as setting_up:
            quick = Tool(program, Server(setting_up, database, **ours.env, **unpaced()), **theirs.env)
            with_aws, with_ours = (applied(quick, heads[side] + body, count) for side in ("aws", "provider"))
        tool = Tool(program, Server(servers, database, **ours.env), **theirs.env)
        calls: dict[FarAway, list[int]] = {theirs: [], ours: []}

        def plan(aws: FarAway) -> float:
            time.sleep(COOLS_IN if aws is ours else 0)
            aws.calls.clear()
            took = tool.plan(with_ours if aws is ours else with_aws)()
            calls[aws].append(len(aws.calls))
            return took

        by_aws, by_ours = medians(ROUNDS, lambda: plan(theirs), lambda: plan(ours))
        return by_aws, by_ours, median(calls[theirs]), median(calls[ours])


def plans(_servers: ExitStack) -> Iterator[Figure]:
    install_provider()
    for program in ("terraform", "tofu"):
        aws, ours, their_calls, calls = compare(program, HEADS, ROLES, 200)
        name = f"{program}: cold plan of 200 roles against aws"
        yield Figure(name, ours / aws, f"{ours:.0f} and {aws:.0f} ms", at_most=0.30)
        yield Figure("  its AWS calls", calls, f"the aws provider makes {their_calls:.0f}", at_most=60)
        aws, ours, their_calls, calls = compare(program, BUCKETS, BUCKET, 50)
        detail = f"{ours:.0f} and {aws:.0f} ms, {calls:.0f} and {their_calls:.0f} calls"
        yield Figure(f"{program}: cold plan of 50 buckets against aws", ours / aws, detail, at_most=1)
