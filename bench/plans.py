"""What one plan and one new consumer cost."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .figure import Figure, medians, milliseconds
from .registry import HERE, SCRATCH, Client, Json, Server, new_database, role, run
from .tool import Tool

SECONDS = 5

# The same request as in terraform/examples/bare.
WITH_MODULE = """
module "role" {
  source   = "../../modules/iam-role"
  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/orders"
  name     = "dynamodb-access"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ecs-tasks.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}
output "role_arn" { value = module.role.arn }
"""


def shared_by(client: Client, name: str, dependents: int) -> list[Json]:
    """Gives the requests of the role's dependents, each of which declares it."""
    requests = [role(f"prod/service-{number}", name) for number in range(dependents)]
    for request in requests:
        client.post("/v1/ensure", request)
    return requests


def throughput(servers: ExitStack) -> Iterator[Figure]:
    client, baseline = Server(servers, new_database()).scoped(), new_database()
    few, many = shared_by(client, "few", 2), shared_by(client, "many", 10_000)
    for request in few[0], many[-1]:
        client.post("/v1/plan", request, "none")
    run("pgbench", "--initialize", baseline)

    def selects() -> float:
        report = run("pgbench", "-S", "-M", "prepared", "-c16", "-j2", f"-T{SECONDS}", baseline)
        return float(re.findall(r"tps = ([\d.]+)", report)[0])

    plans = [partial(client.plans_a_second, requests, SECONDS) for requests in (few, many)]
    bare, at_few, at_many = medians(5, selects, *plans)
    yield Figure("no-change plans against pgbench", at_few / bare, f"{at_few:.0f} and {bare:.0f} a second", at_least=0.30)
    yield Figure("the same at 10,000 dependents against 2", at_many / at_few, f"{at_many:.0f} a second", at_least=0.8)


def joins(servers: ExitStack) -> Iterator[Figure]:
    client = Server(servers, new_database()).scoped()
    shared_by(client, "hundred", 100)
    shared_by(client, "ten-thousand", 10_000)

    def join(name: str) -> float:
        took = milliseconds(lambda: client.post("/v1/ensure", role("prod/new", name), "join"))
        client.post("/v1/release", {"consumer": "prod/new", "kind": "iam_role", "name": name})
        return took

    few, many = medians(300, lambda: join("hundred"), lambda: join("ten-thousand"))
    yield Figure("a join at 10,000 dependents against 100", many / few, f"{many:.2f} and {few:.2f} ms", at_most=2)


def aws_calls(servers: ExitStack) -> Iterator[Figure]:
    """Counts in moto's own log. The plans start once the last observation has grown old."""

    def calls() -> int:
        return (SCRATCH / "moto.log").read_text().count("POST /")

    client = Server(servers, new_database()).scoped()
    requests = shared_by(client, "planned", 200)
    before = calls()
    client.post("/v1/plan", requests[0] | {"refresh": True}, "none")
    one_observation = calls() - before
    time.sleep(6)
    before = calls()
    for request in requests:
        client.post("/v1/plan", request, "none")
        time.sleep(0.015)
    made = calls() - before
    yield Figure("observations for 200 plans within five seconds", made / one_observation, f"{made} AWS calls", at_most=1)


def terraform(servers: ExitStack) -> Iterator[Figure]:
    tool = Tool("terraform", Server(servers, new_database()))
    ignored = shutil.ignore_patterns(".terraform*", "*.tfstate*")
    copy = shutil.copytree(HERE.parent / "terraform", SCRATCH / "terraform", symlinks=True, ignore=ignored)
    Path(copy, "examples/module").mkdir()
    shutil.copy(f"{copy}/examples/registry.tf", f"{copy}/examples/module")
    Path(copy, "examples/module/main.tf").write_text(WITH_MODULE)
    examples = [Path(copy, "examples", name) for name in ("module", "bare")]
    for example in examples:
        tool.time(example, "init")
        tool.time(example, "apply", "-auto-approve")
    module, bare = medians(151, *map(tool.plan, examples))
    detail = f"{module:.0f} and {bare:.0f} ms, {run('terraform', 'version').splitlines()[0]}"
    yield Figure("terraform plan, module against bare block", module / bare, detail, at_most=1.3)
