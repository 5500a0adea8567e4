#!/bin/sh
# Applies with a token for this one role, and revokes that afterwards. ENSURED_TOKEN must be an admin's.
# A pipeline gets its token from `ensured token exchange` instead.
set -eu

name=bare-$$
TF_VAR_short_lived_token=$(ensured token create "$name" --permissions contribute \
  --consumers prod/reports --resources iam_role/dynamodb-access --expires-in 15m)
export TF_VAR_short_lived_token
trap 'ensured token revoke "$name"' EXIT

terraform apply "$@"
