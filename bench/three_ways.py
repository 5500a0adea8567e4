"""One set of roles, planned with the aws provider, with the modules and with the provider."""

import math
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from .figure import Figure, medians
from .registry import HERE, SCRATCH, Server, new_database, run, unpaced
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


def install_provider() -> None:
    run(os.environ["BENCH_BINARY"], "provider", "install", "--dir", str(PLUGINS))


def applied(tool: Tool, configuration: str, count: int) -> Path:
    folder = SCRATCH / f"service-{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    (folder / "main.tf").write_text(configuration % (count, folder.name))
    tool.time(folder, "init", f"-plugin-dir={PLUGINS}", f"-plugin-dir={os.environ['BENCH_PLUGINS']}")
    tool.time(folder, "apply", "-auto-approve")
    return folder


def plans(servers: ExitStack) -> Iterator[Figure]:
    """With a look that always serves, so that only Terraform and the registry count."""
    install_provider()
    server = Server(servers, new_database(), ENSURED_MAX_AGE="1h", **unpaced())
    for program in ("terraform", "tofu"):
        tool = Tool(program, server)
        for count, rounds, target in ((20, 7, 0.10), (200, 3, math.inf)):
            folders = [applied(tool, head + ROLES, count) for head in HEADS.values()]
            aws, modules, provider = medians(rounds, *map(tool.plan, folders))
            detail = f"{provider:.0f} and {aws:.0f} ms; the modules take {modules / aws:.2f} ({modules:.0f} ms)"
            yield Figure(f"{program} plan of {count} roles, provider against aws", provider / aws, detail, at_most=target)
