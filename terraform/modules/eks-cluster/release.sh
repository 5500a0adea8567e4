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

# post ROUTE BODY [CURL_FLAG...]
post() {
  route=$1 body=$2
  shift 2
  printf 'Authorization: Bearer %s' "$ENSURED_TOKEN" |
    curl --silent --show-error --header @- --data-raw "$body" --output "$scratch/answer" --write-out '%{http_code}' "$@" "$url/v1/$route"
}

# Another block may declare the same entries later in this run, so they stay until Terraform has ended.
watch() {
  # Terraform waits for whatever holds its pipes, and a redirected function would keep copies of them.
  exec </dev/null >/dev/null 2>&1
  trap 'rm -rf "$scratch"' EXIT
  seconds=0
  while kill -0 "$PPID"; do
    sleep 1
    seconds=$((seconds + 1))
    [ $((seconds % 10)) != 0 ] || post runs "{\"run\": \"$RELEASE_RUN\"}" --max-time 10 "$@" || true
  done
  post runs "{\"run\": \"$RELEASE_RUN\", \"has_ended\": true}" --max-time 10 "$@"
}

for pause in 1 1 2 2 4 4 8 0; do
  : >"$scratch/answer"
  status=$(post release "${RELEASE_BODY:?}" --max-time 60 "$@") || status=000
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
[ "$status" = 200 ] || exit 1

# Where this shell cannot see Terraform, as on Windows, the registry takes the run to end after 45 seconds.
if grep -q '"lingers":true' "$scratch/answer" && kill -0 "$PPID" 2>/dev/null; then
  trap - EXIT
  watch "$@" &
fi
