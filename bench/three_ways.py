"""One set of roles, planned with the aws provider, with the modules and with the provider."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .figure import Figure, medians, milliseconds
from .registry import HERE, SCRATCH, Server, new_database, run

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
    "modules": f"""variable "url" {{}}
variable "token" {{}}
module "it" {{
  source   = "{HERE.parent}/terraform/modules/iam-role"
  url      = var.url
  token    = var.token
  consumer = "prod/orders" """,
    "provider": """terraform {
  required_providers { ensured = { source = "localhost/ensured/ensured" } }
}
resource "ensured_iam_role" "it" {
  consumer = "prod/orders" """,
}


def plans(servers: ExitStack) -> Iterator[Figure]:
    client = Server(servers, new_database()).scoped()
    url, plugins = f"http://127.0.0.1:{client.port}", SCRATCH / "plugins"
    env = {"TF_VAR_url": url, "ENSURED_URL": url, "TF_VAR_token": client.token, "ENSURED_TOKEN": client.token}
    run(os.environ["BENCH_BINARY"], "provider", "install", "--dir", str(plugins))

    for program in ("terraform", "tofu"):

        def command(folder: Path, *arguments: str) -> float:
            return milliseconds(lambda: run(program, f"-chdir={folder}", *arguments, env=env))

        for count, rounds in ((20, 11), (200, 5)):
            folders = [SCRATCH / f"{program}-{way}-{count}" for way in HEADS]
            for folder, head in zip(folders, HEADS.values()):
                folder.mkdir()
                (folder / "main.tf").write_text(head + ROLES % (count, folder.name))
                command(folder, "init", f"-plugin-dir={plugins}", f"-plugin-dir={os.environ['BENCH_PLUGINS']}")
                command(folder, "apply", "-auto-approve")
            aws, modules, provider = medians(rounds, *(partial(command, it, "plan", "-detailed-exitcode") for it in folders))
            detail = f"{provider:.0f} and {aws:.0f} ms; the modules take {modules / aws:.2f} ({modules:.0f} ms)"
            yield Figure(f"{program} plan of {count} roles, provider against aws", provider / aws, detail, at_most=0.10)
            aws, modules, provider = ((it / "terraform.tfstate").stat().st_size for it in folders)
            detail = f"{provider} and {aws} bytes; the modules take {modules / aws:.1f}"
            yield Figure(f"{program} state of {count} roles, provider against aws", provider / aws, detail, at_most=1)
