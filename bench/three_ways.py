"""One set of roles, planned with the aws provider, with the modules and with the provider."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from .figure import Figure, medians
from .registry import HERE, SCRATCH, Server, new_database, run
from .tool import Tool

PLUGINS = SCRATCH / "plugins"

ROLES = """
  for_each    = toset([for number in range(%d) : "%s-${number}"])
  name        = each.key
  description = "A role"
  tags        = { team = "orders" }
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ecs-tasks.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}
"""

HEADS = {
    "aws": 'resource "aws_iam_role" "it" {',
    "modules": f"""variable "ensured_url" {{}}
variable "ensured_token" {{}}
module "it" {{
  source   = "{HERE.parent}/terraform/modules/iam-role"
  url      = var.ensured_url
  token    = var.ensured_token
  consumer = "prod/orders" """,
    "provider": """terraform {
  required_providers { ensured = { source = "localhost/ensured/ensured" } }
}
resource "ensured_iam_role" "it" {
  consumer = "prod/orders" """,
}


POLICY = """jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "dynamodb:GetItem", Resource = "arn:aws:dynamodb:*:*:table/orders" }]
  })"""

WITH_POLICY = {
    "aws": f"""resource "aws_iam_role_policy" "it" {{
  for_each = aws_iam_role.it
  role     = each.key
  name     = "orders"
  policy   = {POLICY}
}}
{HEADS["aws"]}""",
    "provider": f"{HEADS['provider']}\n  inline_policies = {{ orders = {POLICY} }}",
}


def applied(tool: Tool, head: str, count: int) -> Path:
    # Names of one length, as a state repeats them.
    folder = SCRATCH / f"service-{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    (folder / "main.tf").write_text(head + ROLES % (count, folder.name))
    tool.time(folder, "init", f"-plugin-dir={PLUGINS}", f"-plugin-dir={os.environ['BENCH_PLUGINS']}")
    tool.time(folder, "apply", "-auto-approve")
    return folder


def state_size(folder: Path) -> int:
    return (folder / "terraform.tfstate").stat().st_size


def plans(servers: ExitStack) -> Iterator[Figure]:
    run(os.environ["BENCH_BINARY"], "provider", "install", "--dir", str(PLUGINS))
    unpaced = SCRATCH / "unpaced.toml"
    unpaced.write_text("[accounts.default]\ncalls_per_second = 1000\n")
    # One replica's last look at AWS always serves. The other looks again for each plan, at the default pace.
    database = new_database()
    remembering = Server(servers, database, ENSURED_MAX_AGE="1h", ENSURED_CONFIG=str(unpaced))
    looking = Server(servers, database, ENSURED_MAX_AGE="1s")

    for program in ("terraform", "tofu"):
        warm, cold = Tool(program, remembering), Tool(program, looking)
        for count, rounds in ((20, 7), (200, 3)):
            folders = [applied(warm, head, count) for head in HEADS.values()]
            aws, modules, provider, after_a_look = medians(rounds, *map(warm.plan, folders), cold.plan(folders[-1]))
            detail = f"{provider:.0f} and {aws:.0f} ms; the modules take {modules / aws:.2f} ({modules:.0f} ms)"
            yield Figure(f"{program} plan of {count} roles, provider against aws", provider / aws, detail, at_most=0.10)
            yield Figure("  when the registry must look at each role", after_a_look / aws, f"{after_a_look:.0f} ms")
            aws, modules, provider = map(state_size, folders)
            detail = f"{provider} and {aws} bytes; the modules take {modules / aws:.1f}"
            yield Figure(f"{program} state of {count} roles, provider against aws", provider / aws, detail, at_most=1)
        aws, provider = (state_size(applied(warm, head, 20)) for head in WITH_POLICY.values())
        yield Figure(f"{program} state of 20 roles with one policy each", provider / aws, f"{provider} and {aws} bytes", at_most=1)
