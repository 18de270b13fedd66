#!/usr/bin/env bash
# Runs every fuzz target in turn, each for the time given: fuzz.sh 30s
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

(($# == 1)) || die "usage: fuzz.sh TIME"
grep -r -o --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' internal | sort | while IFS=: read -r file declaration; do
  target=${declaration#func }
  say "== $target in ${file%/*}"
  go test -run='^$' -fuzz="^$target\$" -fuzztime="$1" "./${file%/*}" </dev/null
done
