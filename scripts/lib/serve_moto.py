"""moto's server, but a new bucket keeps the tags that it was created with, as on AWS.

The registry knows its own bucket by those tags. Without them it takes the bucket for a stranger's.
"""

from typing import Any
from xml.etree import ElementTree

from moto.s3.responses import S3Response
from moto.server import main

put_plainly = S3Response._bucket_response_put


def put(self: S3Response, request: Any, bucket_name: str, querystring: dict[str, Any]) -> Any:
    answer = put_plainly(self, request, bucket_name, querystring)
    if self.body and not querystring:
        tags = ElementTree.fromstring(self.body).iterfind("{*}Tags/{*}Tag")
        self.backend.put_bucket_tagging(
            bucket_name, {tag.findtext("{*}Key", ""): tag.findtext("{*}Value", "") for tag in tags}
        )
    return answer


S3Response._bucket_response_put = put  # type: ignore[method-assign]
main()
