"""Where moto's stored state would differ from AWS's. What AWS refuses is left to the proxy."""

import json

from moto.ecr.models import ecr_backends
from moto.iam.models import IAMBackend
from moto.kms.models import kms_backends
from moto.route53.models import ChangeList
from moto.s3.models import s3_backends
from moto.sns.models import sns_backends
from moto.sqs.models import sqs_backends


def delete_role(self, role_name, delete_plainly=IAMBackend.delete_role):
    """Every policy that named the role shows its unique id from then on."""
    role, account = self.get_role(role_name), self.account_id
    delete_plainly(self, role_name)
    held = [
        (self.roles.values(), "assume_role_policy_document"),
        (s3_backends[account]["aws"].buckets.values(), "policy"),
        (sqs_backends[account]["us-east-1"].queues.values(), "policy"),
        (sns_backends[account]["us-east-1"].topics.values(), "policy"),
        (kms_backends[account]["us-east-1"].keys.values(), "policy"),
        (ecr_backends[account]["us-east-1"].repositories.values(), "policy"),
    ]
    for holders, attribute in held:
        for holder in list(holders):
            policy = getattr(holder, attribute) or ""
            text = policy.decode() if isinstance(policy, bytes) else policy
            if json.dumps(role.arn) in text:
                text = text.replace(json.dumps(role.arn), json.dumps(role.id))
                setattr(holder, attribute, text.encode() if isinstance(policy, bytes) else text)


IAMBackend.delete_role = delete_role
# moto compares a change with its journal. The proxy compares it with the record.
ChangeList.has_insert_or_update = lambda self, record_set: True
ChangeList.__contains__ = lambda self, change: False
