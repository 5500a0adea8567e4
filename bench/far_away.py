"""AWS at a distance: a proxy to one account of moto that is slow, counts calls, and pages IAM's bulk read."""

import http.client
import os
import random
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

LATENCY = 0.05
# The default page, and 10 s for 3 MB as reported in nccgroup/PMapper#26.
ROLES_ON_A_PAGE = 100
SECONDS_A_BYTE = 10 / 3e6
NOT_PASSED_ON = {"connection", "content-length", "date", "host", "server", "transfer-encoding"}
# moto has no S3 Control under this host. On this refusal the aws provider reads a bucket's tags from S3.
NO_S3_CONTROL = b"""<ErrorResponse><Error><Code>AccessDenied</Code>
<Message>User is not authorized to perform: s3:ListTagsForResource</Message></Error></ErrorResponse>"""


def page_of(everything: bytes, first: int) -> bytes:
    answer = ElementTree.fromstring(everything)
    for element in answer.iter():
        element.tag = element.tag.rpartition("}")[2]
    result, after = answer[0], first + ROLES_ON_A_PAGE
    roles, truncated = result.findall("RoleDetailList")[0], result.findall("IsTruncated")[0]
    if after < len(roles):
        truncated.text, ElementTree.SubElement(result, "Marker").text = "true", str(after)
    roles[:] = roles[first:after]
    page: bytes = ElementTree.tostring(answer)
    return page


class FarAway(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, servers: ExitStack) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.account = str(random.randrange(10**11, 10**12))
        self.calls: list[str] = []
        self.all_roles = b""
        # S3 Control puts the account before the host, a name that only a proxy can reach.
        self.env = dict.fromkeys(["AWS_ENDPOINT_URL", "HTTP_PROXY"], f"http://127.0.0.1:{self.server_port}")
        threading.Thread(target=self.serve_forever, daemon=True).start()
        servers.callback(self.shutdown)


class Relay(BaseHTTPRequestHandler):
    server: FarAway
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def ask_moto(self, body: bytes) -> tuple[int, list[tuple[str, str]], bytes]:
        headers = {name: value for name, value in self.headers.items() if name.lower() not in NOT_PASSED_ON}
        moto = http.client.HTTPConnection(urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc)
        moto.request(self.command, self.path, body, headers | {"x-moto-account-id": self.server.account})
        answer = moto.getresponse()
        return answer.status, answer.getheaders(), answer.read()

    def answer(self, body: bytes) -> tuple[int, list[tuple[str, str]], bytes]:
        if "/v20180820/" in self.path:
            return 403, [], NO_S3_CONTROL
        if b"Action=GetAccountAuthorizationDetails" not in body:
            return self.ask_moto(body)
        first = int(parse_qs(body.decode()).get("Marker", ["0"])[0])
        if first == 0:
            self.server.all_roles = self.ask_moto(body)[2]
        page = page_of(self.server.all_roles, first)
        time.sleep(len(page) * SECONDS_A_BYTE)
        return 200, [], page

    def relay(self) -> None:
        self.server.calls.append(self.path)
        time.sleep(LATENCY)
        status, headers, body = self.answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        self.send_response(status)
        for name, value in headers:
            if name.lower() not in NOT_PASSED_ON:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = relay

    def log_message(self, format: str, *args: object) -> None:
        """Thousands of calls would bury the figures."""
