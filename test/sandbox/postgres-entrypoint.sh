#!/bin/sh
# The entry point of the sandbox's image of PostgreSQL. It does what the official image documents for
# POSTGRES_USER, POSTGRES_PASSWORD, POSTGRES_DB and PGDATA, and nothing else.
set -eu

mkdir -p "$PGDATA"
if [ "$(id -u)" = 0 ]; then
  chown -R postgres:postgres "$PGDATA" /var/run/postgresql
  exec start-stop-daemon --start --chuid postgres:postgres --exec "$0" -- "$@"
fi
chmod 700 "$PGDATA"

if [ ! -s "$PGDATA/PG_VERSION" ]; then
  user=${POSTGRES_USER:-postgres}
  database=${POSTGRES_DB:-$user}
  echo "${POSTGRES_PASSWORD:?a new database needs one}" | initdb --username="$user" --pwfile=/dev/stdin --encoding=UTF8 --no-sync \
    --set=listen_addresses='*' --set=unix_socket_directories=/var/run/postgresql
  echo 'host all all all scram-sha-256' >> "$PGDATA/pg_hba.conf"
  if [ "$database" != postgres ]; then
    echo "CREATE DATABASE \"$database\"" | postgres --single -c exit_on_error=on postgres
  fi
fi
exec "$@"
