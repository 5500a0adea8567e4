#!/bin/sh
# Starts or stops a Postgres server in $FOLDER.
set -eu

# Postgres refuses to run as root.
as_its_user() {
  if [ "$(id -u)" = 0 ]; then
    setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"
  else
    "$@"
  fi
}

case $1 in
  start)
    mkdir -m 700 "${FOLDER:?}"
    cd "$FOLDER"
    printf '%s\n' "${PASSWORD:?}" >password
    [ "$(id -u)" != 0 ] || chown -R nobody .
    as_its_user initdb --pgdata data --username postgres --auth scram-sha-256 --pwfile password --no-sync >/dev/null
    as_its_user pg_ctl start --pgdata data --log log --options "-h 127.0.0.1 -p ${PORT:?} -k ''"
    ;;
  stop)
    cd "${FOLDER:?}"
    as_its_user pg_ctl stop --pgdata data
    rm -rf "$FOLDER"
    ;;
esac
