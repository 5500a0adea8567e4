# shellcheck shell=bash
# Starts servers for a script, and stops exactly those when it ends. Source it after tools.sh.

# Under /tmp and open to pass through, because as root Postgres runs as another user.
scratch=$(mktemp -d /tmp/ensured.XXXXXX)
chmod 711 "$scratch"
started=()

stop_last() {
  local last=$((${#started[@]} - 1))
  kill "${started[last]}" 2>/dev/null || true
  wait "${started[last]}" 2>/dev/null || true
  unset 'started[last]'
}

stop_all() {
  trap '' INT TERM
  while [ ${#started[@]} -gt 0 ]; do stop_last; done
  rm -rf "$scratch"
}
trap stop_all EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

# start NAME COMMAND...
start() {
  : >"$scratch/$1.log"
  "${@:2}" >>"$scratch/$1.log" 2>&1 &
  started+=($!)
}

# Prints the first loopback URL in the log of the server that was started last.
# url_of NAME
url_of() {
  local tries
  for ((tries = 0; tries < 600; tries++)); do
    grep -oE -m 1 'https?://127\.0\.0\.1:[0-9]+' "$scratch/$1.log" 2>/dev/null && return
    kill -0 "${started[${#started[@]} - 1]}" 2>/dev/null || break
    sleep 0.2
  done
  tail -n 20 "$scratch/$1.log" >&2
  die "$1 did not start"
}

start_moto() {
  local url
  say "starting moto, which stands in for AWS"
  stay_on_loopback http://127.0.0.1:1
  start moto env MOTO_IAM_LOAD_MANAGED_POLICIES=true moto_server --host 127.0.0.1 --port 0
  url=$(url_of moto)
  export AWS_ENDPOINT_URL=$url
}

# start_ensured BINARY [FLAG...]
start_ensured() {
  say "starting ensured and its Postgres"
  start ensured "$1" serve --listen 127.0.0.1:0 --data-dir "$scratch/data" --log-format text "${@:2}"
  ENSURED_URL=$(url_of ensured)
  ENSURED_TOKEN=$(cat "$scratch/data/admin-token")
  export ENSURED_URL ENSURED_TOKEN TF_VAR_ensured_url=$ENSURED_URL TF_VAR_ensured_token=$ENSURED_TOKEN
}

# Sets $postgres_url to an empty database.
start_postgres() {
  local as_user=() home=$scratch/postgres
  mkdir "$home"
  if [ "$(id -u)" = 0 ]; then
    chown nobody "$home"
    as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  quietly "${as_user[@]}" initdb --pgdata "$home/data" --username ensured --auth trust --no-sync --encoding UTF8
  start postgres "${as_user[@]}" postgres -D "$home/data" -h "" -k "$home" -p 5432
  postgres_url="postgres://ensured@localhost/postgres?host=$home&port=5432"
  until pg_isready --quiet --dbname "$postgres_url"; do
    kill -0 "${started[${#started[@]} - 1]}" 2>/dev/null || die "Postgres did not start: $(cat "$scratch/postgres.log")"
    sleep 0.2
  done
}

# Runs a cargo command that checks each query against a new, migrated Postgres, and describes it in
# $ENSURED_PREPARE_SQL. build.rs reads that, and its new value makes cargo compile the crate again.
# cargo_on_postgres ARGUMENT...
cargo_on_postgres() {
  local migration
  start_postgres
  for migration in "${root:?}"/migrations/*.sql; do
    psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --file "$migration" "$postgres_url"
  done
  export ENSURED_PREPARE_SQL=$scratch/queries
  mkdir "$ENSURED_PREPARE_SQL"
  DATABASE_URL=$postgres_url cargo "$@"
  stop_last
}
