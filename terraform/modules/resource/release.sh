#!/bin/sh
# Releases one holder when its module is destroyed. Every value comes from the environment, so
# that none is read as shell, and the token shows in no command line.
set -eu

case ${ENSURED_SKIP_RELEASE:-} in
  1 | [Tt][Rr][Uu][Ee])
    echo "ENSURED_SKIP_RELEASE is set, so this stays on record until 'ensured release' ends it: ${RELEASE_BODY:?}"
    exit 0
    ;;
esac

# The state has the URL of the last apply, and the registry may have moved since.
url=$(printf '%s' "${ENSURED_URL:-${RELEASE_URL:?}}" | tr -d '[:space:]' | sed 's|/*$||')

if [ -z "${ENSURED_TOKEN:-}" ]; then
  echo "Set ENSURED_TOKEN in the environment and run this again: a destroy cannot read the module's token." >&2
  exit 1
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [ "$url" != "${RELEASE_URL:-}" ] && [ -n "${ENSURED_CA_CERT:-}" ]; then
  set -- --cacert "$ENSURED_CA_CERT"
elif [ -n "${RELEASE_CA:-}" ]; then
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
      --output "$scratch/answer" --write-out '%{http_code}' "$@" "$url/v1/release") || status=000
  case $status in
    000 | 429 | 5??) sleep "$pause" ;;
    *) break ;;
  esac
done

cat "$scratch/answer"
echo
if [ "$status" = 000 ]; then
  echo "If the registry has moved, set ENSURED_URL. If it is gone, run this again with ENSURED_SKIP_RELEASE=1 and -refresh=false." >&2
fi
[ "$status" = 200 ]
