#!/usr/bin/env bash
# Fetches what the tests need, says what cannot be had, and runs them. Its arguments go to go test.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

missing=()
if [[ $(uname) != Linux ]]; then
  missing+=("the built binary, Hadoop and Spark: e2e/ needs Linux")
elif have_java && [[ -x $(java_home)/bin/javac ]]; then
  scripts/fetch.sh hadoop >/dev/null || missing+=("Hadoop's client, the yarn command and HDFS: Hadoop could not be fetched")
  scripts/fetch.sh spark4 >/dev/null || missing+=("Spark 4: it could not be fetched")
  scripts/fetch.sh spark3 >/dev/null || missing+=("Spark 3.5: it could not be fetched")
else
  missing+=("Hadoop and Spark: they need a JDK, version 17 or later")
fi
[[ -d ../shared ]] || missing+=("other sites' configuration files: there is no ../shared")

warn() {
  ((${#missing[@]} > 0)) || return 0
  say "************************************************************************"
  printf '* SKIPPING the tests with %s\n' "${missing[@]}" >&2
  say "************************************************************************"
}
warn
trap warn EXIT

# The race detector needs a C compiler.
race=-race
have "$(go env CC)" && [[ $(go env CGO_ENABLED) == 1 ]] || race=-race=false

# One after the other, so that the JVMs of e2e do not starve the rest. Results of e2e are never
# cached: go test cannot see that the binary which it builds has changed.
status=0
go test "$race" "$@" ./cmd/... ./internal/... || status=1
# Its simulated days are too slow under the race detector.
[[ $race != -race ]] || go test "$@" -run TestPackingFillsTheCluster ./internal/sim/generate || status=1
go test -C benchmarks "$@" ./... || status=1
say "Running the end-to-end tests, which take some minutes with Hadoop and Spark"
go test -count=1 -timeout=60m "$@" ./e2e/... || status=1
((status == 0)) || die "some tests failed"
