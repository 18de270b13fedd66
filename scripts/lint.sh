#!/usr/bin/env bash
# Checks every language in the repository: lint.sh [go|shell|python|java]..., by default all four.
# It installs its Go and Python tools into the cache; shellcheck and a JDK must be there already.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

golangci_version=v2.12.2
ruff_version=0.17.8
mypy_version=2.5.0

lint_go() {
  local tools=$cache/golangci-lint-$golangci_version
  [[ -x $tools/golangci-lint ]] ||
    GOBIN=$tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$golangci_version"
  for module in . benchmarks; do
    go vet -C "$module" ./...
    (cd "$module" && "$tools/golangci-lint" run --allow-serial-runners ./...)
  done
}

lint_shell() {
  have shellcheck || die "install shellcheck"
  shellcheck --external-sources .ci/run scripts/*.sh
}

lint_python() {
  local tools=$cache/ruff-$ruff_version-mypy-$mypy_version
  if [[ ! -x $tools/bin/mypy ]]; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet "ruff==$ruff_version" "mypy==$mypy_version"
  fi
  "$tools/bin/ruff" check --no-cache --line-length 110 --select E,F,W,I,B,UP,ANN examples e2e
  "$tools/bin/ruff" format --no-cache --line-length 110 --diff examples e2e
  "$tools/bin/mypy" --cache-dir "$tools/cache" --strict --ignore-missing-imports examples e2e
}

lint_java() {
  have_java || die "install a JDK, version 17 or later"
  compile "$(scripts/fetch.sh hadoop)" e2e/testdata/client/*.java
  compile "$(scripts/fetch.sh spark4)/jars" e2e/testdata/spark/*.java
}

# compile JARS SOURCE... leaves out two warnings that are about the jars and not about our code.
compile() {
  local jars=$1 classes status=0
  shift
  classes=$(mktemp -d)
  "$(java_home)/bin/javac" -Xlint:all,-path,-classfile -Xdoclint:all,-missing -Werror -proc:none \
    -cp "$jars/*" -d "$classes" "$@" || status=$?
  rm -r "$classes"
  return $status
}

(($# > 0)) || set -- go shell python java
for language; do
  say "Linting $language"
  case $language in
    go) lint_go ;;
    shell) lint_shell ;;
    python) lint_python ;;
    java) lint_java ;;
    *) die "usage: lint.sh [go|shell|python|java]..." ;;
  esac
done
