#!/bin/sh
# Deploys the shop to the background sandbox, which already has its charts. "make demo" runs this, with the sandbox's variables.
set -eu

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

show stackbridge apply -f examples/shop --wait
show flux get all -n dev

printf '\nThe shop is running. See it at %s\nSign in with the token %s\n' "$SANDBOX_PAGE" "$STACKBRIDGE_TOKEN"
printf '\nTry next:\n\n'
if [ "${SANDBOX_NODE-}" = real ]; then
  echo '  make sandbox-shell'
  echo '  curl http://web.dev.svc.cluster.local        # the shop itself, whose images have the tags 1.0 and 1.1'
else
  echo '  source .sandbox/env'
fi
cat <<'TEXT'
  stackbridge status dev
  stackbridge render -f examples/shop          # the Flux objects, offline

Then change apiTag in examples/shop/dev.yaml, and watch only migrate, api and worker roll:

  stackbridge diff -f examples/shop
  stackbridge apply -f examples/shop --wait    # the tag "broken" never starts: exit 3
  stackbridge why dev
  stackbridge rollback dev --wait
  stackbridge history dev

To run it through a Git branch, see examples/shop/README.md.
When you are done: make sandbox-down
TEXT
