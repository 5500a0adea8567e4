"""Terraform or OpenTofu, timed, with the variables that lead it to one server."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from .figure import milliseconds
from .registry import Server, run


class Tool:
    def __init__(self, program: str, server: Server, **env: str) -> None:
        url, token = f"http://127.0.0.1:{server.port}", server.scoped().token
        self.program = program
        self.env = {"TF_VAR_ensured_url": url, "ENSURED_URL": url, "TF_VAR_ensured_token": token, "ENSURED_TOKEN": token}
        self.env |= {"TF_VAR_short_lived_token": token, **env}

    def time(self, folder: Path, *arguments: str) -> float:
        return milliseconds(lambda: run(self.program, f"-chdir={folder}", *arguments, env=self.env))

    def plan(self, folder: Path) -> Callable[[], float]:
        return partial(self.time, folder, "plan", "-detailed-exitcode")
