"""The real binary on a database of its own, and the ways to put load on it."""

import http.client
import json
import os
import re
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

Json = dict[str, Any]

HERE = Path(__file__).parent
SCRATCH = Path(os.environ["BENCH_SCRATCH"])
ADMIN = os.environ["ENSURED_TOKEN"]


def run(*command: str, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def sql(database: str, statement: str) -> str:
    return run("psql", "-XqAt", "-d", database, "-c", statement).strip()


def new_database() -> str:
    name = f"bench_{uuid.uuid4().hex}"
    sql("postgres", f"create database {name}")
    return name


def unpaced() -> dict[str, str]:
    """The setting for a server that only sets things up."""
    config = SCRATCH / "unpaced.toml"
    config.write_text("[accounts.default]\ncalls_per_second = 1000\n")
    return {"ENSURED_CONFIG": str(config)}


def role(consumer: str, name: str, declares: bool = True) -> Json:
    """A request as the module sends it, with a trust policy, an inline policy and a tag."""

    def policy(statement: Json) -> str:
        return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})

    spec = {
        "assume_role_policy": policy({"Principal": {"Service": "ecs-tasks.amazonaws.com"}, "Action": "sts:AssumeRole"}),
        "inline_policies": {"tables": policy({"Action": "dynamodb:GetItem", "Resource": "*"})},
        "tags": {"purpose": "benchmark"},
    }
    source = {"owner": consumer.partition("/")[0]}
    return {"consumer": consumer, "kind": "iam_role", "name": name, "spec": spec if declares else None, "source": source}


class Client:
    """One connection. Any status but 200 stops the benchmark, as an error would be a quick answer."""

    def __init__(self, port: int, token: str) -> None:
        self.port, self.token = port, token
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=300)

    def send(self, path: str, body: Json | None) -> None:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        self.connection.request(method, path, text, {"Authorization": f"Bearer {self.token}"})

    def receive(self) -> http.client.HTTPResponse:
        response = self.connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"the registry answered {response.status}: {response.read()!r}")
        return response

    def open(self, path: str, body: Json | None = None) -> http.client.HTTPResponse:
        self.send(path, body)
        return self.receive()

    def get(self, path: str) -> int:
        """Reads the answer to its end, and gives its size."""
        response = self.open(path)
        return sum(len(chunk) for chunk in iter(lambda: response.read(1 << 16), b""))

    def post(self, path: str, body: Json, action: str | None = None) -> Json:
        answer: Json = json.load(self.open(path, body))
        if action is not None and answer["action"] != action:
            raise RuntimeError(f"expected the action {action}: {answer}")
        return answer

    def plans_a_second(self, requests: Iterable[Json], seconds: int) -> float:
        """Sends the requests round and round to /v1/plan, on 16 connections."""
        with tempfile.NamedTemporaryFile("w", dir=SCRATCH) as bodies:
            bodies.writelines(json.dumps(request) + "\n" for request in requests)
            bodies.flush()
            arguments = [f"http://127.0.0.1:{self.port}/v1/plan", "--", bodies.name, self.token]
            report = run("wrk", "-t1", "-c16", f"-d{seconds}", "-s", str(HERE / "plans.lua"), *arguments)
        if "Non-2xx" in report or "Socket errors" in report:
            raise RuntimeError(f"some plans failed:\n{report}")
        return float(re.findall(r"Requests/sec: +([\d.]+)", report)[0])


class Server:
    def __init__(self, servers: ExitStack, database: str, **settings: str) -> None:
        self.database = database
        url = "postgres://{PGUSER}:{PGPASSWORD}@{PGHOST}:{PGPORT}/".format_map(os.environ) + database
        # The rate limiter stays on, with a limit that one token cannot reach.
        usual = {"DATABASE_URL": url, "ENSURED_ADMIN_TOKEN": ADMIN, "ENSURED_RATE_LIMIT": "1000000"}
        log = SCRATCH / f"{uuid.uuid4()}.log"
        with log.open("w") as stderr:
            command = [os.environ["BENCH_BINARY"], "serve", "--listen", "127.0.0.1:0"]
            self.process = subprocess.Popen(command, env=os.environ | usual | settings, stderr=stderr)
        servers.callback(self.process.wait)
        servers.callback(self.process.terminate)
        while not (ports := re.findall(r'"url":"http://127\.0\.0\.1:(\d+)', log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(f"the server stopped: {log.read_text()}")
            time.sleep(0.05)
        self.port = int(ports[0])

    def admin(self) -> Client:
        return Client(self.port, ADMIN)

    def scoped(self, consumers: str = "prod/*") -> Client:
        resources = ["iam_role/*", "kms_key/*", "published/*", "s3_bucket/*"]
        scope = {"permissions": ["write"], "consumers": [consumers], "resources": resources}
        return Client(self.port, self.admin().post("/v1/tokens", {"name": "bench", **scope})["token"])

    def mebibytes(self, measure: str) -> float:
        """VmRSS is the resident memory now, and VmHWM the most that it has been."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{measure}:\s+(\d+)", status)[0]) / 1024
