"""moto's server, with its access control on for the calls that ask for it, and with moto_state.py.

moto would judge most calls against the resource `*`, and knows no IAM condition key. This gives its
evaluator the resource and the keys that AWS documents for each call.
"""

import fnmatch
import functools
import gc
import json
import logging

from flask import g, request
from moto import backends
from moto.core import responses
from moto.core.authorization import ActionAuthenticatorMixin
from moto.iam import iam_backends
from moto.iam.access_control import IAMPolicyStatement, PermissionResult
from moto.server import main

import moto_state  # noqa: F401

NAMED = [
    ("InstanceProfileName", "instance-profile", "instance_profiles"),
    ("RoleName", "role", "roles"),
    ("PolicyName", "policy", "managed_policies"),
]


def resource_of(account, region):
    form, iam = request.form, iam_backends[account]["aws"]
    g.keys = {"iam:PermissionsBoundary": form.get("PermissionsBoundary"), "iam:PolicyARN": form.get("PolicyArn")}
    service = request.headers["x-access-control"].split(":")[0]
    if service == "s3":
        return f"arn:aws:s3:::{request.path.strip('/')}" if request.path != "/" else "*"
    if service == "route53":
        return f"arn:aws:route53:::hostedzone/{request.path.split('/')[3]}"
    if service == "apigateway":
        return f"arn:aws:apigateway:{region}::{request.path}"
    if service == "ec2":
        return f"arn:aws:ec2:{region}:{account}:security-group/any"
    if service == "elasticloadbalancing":
        named = form.get("ListenerArn") or form.get("RuleArn") or form.get("ResourceArns.member.1")
        return named or form.get("RulePriorities.member.1.RuleArn")
    if service in ("eks", "kms", "sns", "sqs"):
        return f"arn:aws:{service}:{region}:{account}:any"
    if "X-Amz-Target" in request.headers:
        body = json.loads(request.get_data() or "{}")
        if name := body.get("repositoryName") or body.get("repositoryNames", [None])[0]:
            return f"arn:aws:ecr:{region}:{account}:repository/{name}"
        if name := body.get("logGroupName"):
            return f"arn:aws:logs:{region}:{account}:log-group:{name}"
        every = f"arn:aws:ecr:{region}:{account}:repository/*" if "Registry" in request.headers["X-Amz-Target"] else "*"
        return body.get("resourceArn", every)
    for parameter, resource_type, table in NAMED:
        if name := form.get(parameter):
            found = next((it for it in getattr(iam, table).values() if it.name == name), None)
            if found and resource_type == "role" and not g.keys["iam:PermissionsBoundary"]:
                g.keys["iam:PermissionsBoundary"] = found.permissions_boundary_arn
            return found.arn if found else f"arn:aws:iam::{account}:{resource_type}{form.get('Path', '/')}{name}"
    if "Url" in form:
        return f"arn:aws:iam::{account}:oidc-provider/{form['Url'].removeprefix('https://')}"
    if "AWSServiceName" in form or "DeletionTaskId" in form:
        return f"arn:aws:iam::{account}:role/aws-service-role/{form.get('AWSServiceName')}/AWSServiceRole"
    return form.get("PolicyArn") or form.get("OpenIDConnectProviderArn") or form.get("RoleArn") or "*"


def authorize(self, request_class, resource="*"):
    if "x-access-control" in request.headers:
        account = self.current_account
        asked = request_class(account, self.method, self.raw_path, self.data, self.raw_body, self.headers, "")
        asked._action = request.headers["x-access-control"]
        asked.check_action_permitted(resource_of(account, asked._region))


def judge(self, action, *rest, judge_plainly=IAMPolicyStatement.is_action_permitted):
    statement = dict(self._statement)
    for tests in statement.pop("Condition", {}).values():
        for key, globs in tests.items():
            globs = globs if isinstance(globs, list) else [globs]
            if not any(fnmatch.fnmatchcase(g.keys.get(key) or "", glob) for glob in globs):
                return PermissionResult.NEUTRAL
    return judge_plainly(IAMPolicyStatement(statement), action, *rest)


ActionAuthenticatorMixin._authenticate_and_authorize_action = authorize
IAMPolicyStatement.is_action_permitted = judge
# A third of moto's time went into listing its folder and its methods again, and logging, at each call.
modules = frozenset(backends.list_of_moto_modules())
backends.list_of_moto_modules = lambda: modules
responses.method_names_from_class = functools.cache(responses.method_names_from_class)
logging.getLogger("werkzeug").setLevel(logging.WARNING)
# It keeps all that every test has made, which the collector would go through again and again.
gc.set_threshold(50_000, 20, 100)
main()
