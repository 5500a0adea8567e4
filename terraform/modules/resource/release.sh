#!/bin/sh
# Releases one holder when its module is destroyed. Every value comes from the environment, so
# that none is read as shell, and the token shows in no command line.
set -eu

if [ -z "${ENSURED_TOKEN:-}" ]; then
  echo "Set ENSURED_TOKEN in the environment and run this again: a destroy cannot read the module's token." >&2
  exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ -n "${RELEASE_CA:-}" ]; then
  printf '%s\n' "$RELEASE_CA" >"$scratch/ca.pem"
  set -- --cacert "$scratch/ca.pem"
fi
command -v curl >/dev/null || {
  echo "Releasing a dependency needs curl." >&2
  exit 1
}

for pause in 1 1 2 2 4 4 8 0; do
  : >"$scratch/answer"
  status=$(printf 'Authorization: Bearer %s' "$ENSURED_TOKEN" |
    curl --silent --show-error --max-time 60 --header @- --data-raw "${RELEASE_BODY:?}" \
      --output "$scratch/answer" --write-out '%{http_code}' "$@" "${RELEASE_URL:?}/v1/release") || status=000
  case $status in
    000 | 429 | 5??) sleep "$pause" ;;
    *) break ;;
  esac
done

cat "$scratch/answer"
echo
[ "$status" = 200 ]
