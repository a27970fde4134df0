name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The upgrade test builds the last release from the history.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - name: Cache the sandbox's programs
        uses: actions/cache@v4
        with:
          path: ~/.cache/stackbridge-sandbox
          key: sandbox-${{ runner.arch }}-${{ hashFiles('test/sandbox/internal/tools/**', 'test/sandbox/flux/**') }}
      - name: Allow the real node its namespaces and kernel modules
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          xargs -n 1 sudo modprobe < test/sandbox/internal/isolate/modules.txt
      - run: bash .ci/run
        env:
          SANDBOX_THOROUGH: ${{ github.ref_type == 'tag' && '1' || '' }}

  # The tests make the image without Docker, so this is the one build of the Dockerfile.
  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --build-arg VERSION=0.0.0-ci --tag stackbridge .
      - run: docker run --rm --read-only --network none stackbridge version | grep -F v0.0.0-ci
