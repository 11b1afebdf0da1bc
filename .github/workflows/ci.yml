name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12  # Bare itself, so .ci/bare needs no privilege to make a root.
      # Lets ThreadSanitizer switch address randomisation off for itself: see docs/tsan.md.
      options: --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3  # For `./run portable`.
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$PWD" && .ci/run
