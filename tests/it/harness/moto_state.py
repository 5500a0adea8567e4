"""Where moto's stored state would differ from AWS's. What AWS refuses is left to the proxy."""

import json

from flask import request
from moto.ecr.models import ecr_backends
from moto.elbv2.exceptions import PriorityInUseError
from moto.elbv2.models import ELBv2Backend
from moto.iam.models import IAMBackend
from moto.kms.models import kms_backends
from moto.route53.models import ChangeList
from moto.s3 import notifications
from moto.s3.models import FakeBucket, s3_backends
from moto.s3.responses import S3Response
from moto.sns.models import sns_backends
from moto.sqs.models import Queue, sqs_backends


def delete_role(self, role_name, delete_plainly=IAMBackend.delete_role):
    """Every policy that named the role shows its unique id from then on.

    Source: IAM User Guide, "AWS JSON policy elements: Principal".
    """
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


def set_queue_attributes(self, attributes, now=None, set_plainly=Queue._set_attributes):
    """One form of encryption turns the other off, and the key's removal turns nothing on.

    Source: SQS API Reference, SetQueueAttributes: a queue has only one.
    """
    set_plainly(self, attributes, now)
    if attributes.get("KmsMasterKeyId"):
        self.sqs_managed_sse_enabled = False
    elif str(attributes.get("SqsManagedSseEnabled")).lower() == "true":
        self.kms_master_key_id = None


SIZES = ("ObjectSizeGreaterThan", "ObjectSizeLessThan")
MINIMUM_SIZE = "x-amz-transition-default-minimum-object-size"
# moto crashes on an empty filter. Source: S3 API Reference, FilterRule: a value has no least length.
EMPTY = "(empty)"


def set_lifecycle(self, rules, set_plainly=FakeBucket.set_lifecycle):
    """moto drops these members. Source: S3 API Reference, LifecycleRule and PutBucketLifecycleConfiguration."""
    set_plainly(self, rules)
    self.minimum_size = request.headers.get(MINIMUM_SIZE, "all_storage_classes_128K")
    for kept, sent in zip(self.rules, rules):
        conditions = sent.get("Filter") or {}
        conditions = conditions.get("And") or conditions
        kept.sizes = {name: conditions[name] for name in SIZES if name in conditions}
        kept.newer_versions = (sent.get("NoncurrentVersionExpiration") or {}).get("NewerNoncurrentVersions")


def read_notifications(self, read_plainly=S3Response._notification_config_from_body):
    """S3 takes a filter's name in either case. Source: LocalStack's recording `test_filter_rules_case_insensitive`."""
    body = self.body.decode() if isinstance(self.body, bytes) else self.body
    body = body.replace("<Value/>", "<Value></Value>").replace("<Value></Value>", f"<Value>{EMPTY}</Value>")
    self.body = body.replace("<Name>Prefix<", "<Name>prefix<").replace("<Name>Suffix<", "<Name>suffix<")
    return read_plainly(self)


def answer(self, action, answer_plainly=S3Response.serialized):
    """Adds what moto leaves out. Sources: the same recording, and the SDK's model of both calls."""
    shown = action.result
    if self.data.get("Action") == "GetBucketLifecycleConfiguration" and isinstance(shown, dict):
        bucket = self.backend.get_bucket(self.bucket_name)
        shown["TransitionDefaultMinimumObjectSize"] = bucket.minimum_size
        for kept, rule in zip(bucket.rules, shown["Rules"]):
            if kept.sizes:
                rule["Filter"].get("And", rule["Filter"]).update(kept.sizes)
            if kept.newer_versions:
                rule["NoncurrentVersionExpiration"]["NewerNoncurrentVersions"] = kept.newer_versions
    if isinstance(shown, dict) and "QueueConfigurations" in shown:
        for entry in [entry for entries in shown.values() for entry in entries if "Filter" in entry]:
            rules = entry["Filter"]["Key"]["FilterRules"]
            entry["Filter"]["Key"]["FilterRules"] = [
                {"Name": rule["Name"].title(), "Value": rule["Value"].replace(EMPTY, "")} for rule in rules
            ]
        if self.backend.get_bucket(self.bucket_name).notification_configuration.event_bridge is not None:
            shown["EventBridgeConfiguration"] = {}
    return answer_plainly(self, action)


def set_rule_priorities(self, rule_priorities):
    """moto refuses a swap. Source: ELB API Reference, SetRulePriorities: any order with no clash is taken."""
    rules = [self.describe_rules(None, [pair["RuleArn"]])[0] for pair in rule_priorities]
    wanted = {rule.arn: int(pair["Priority"]) for rule, pair in zip(rules, rule_priorities)}
    beside = [rule for rule in self.describe_rules(rules[0].listener_arn, None) if rule.priority != "default"]
    result = [wanted.get(rule.arn, int(rule.priority)) for rule in beside]
    if len(set(result)) < len(result):
        raise PriorityInUseError()
    for rule in rules:
        rule.priority = type(rule.priority)(wanted[rule.arn])
    return rules


ELBv2Backend.set_rule_priorities = set_rule_priorities
IAMBackend.delete_role = delete_role
Queue._set_attributes = set_queue_attributes
FakeBucket.set_lifecycle = set_lifecycle
S3Response._notification_config_from_body = read_notifications
S3Response.serialized = answer
# moto sends them even where it is asked not to validate. The proxy validates.
notifications.send_test_event = lambda **_: None
# moto compares a change with its journal. The proxy compares it with the record.
ChangeList.has_insert_or_update = lambda self, record_set: True
ChangeList.__contains__ = lambda self, change: False
