# shellcheck shell=bash
# What the scripts in this folder share. Source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bobbin
export root cache

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# java_home prints the folder of the Java that JAVA_HOME or PATH names, and fails if there is none.
java_home() {
  "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p' | grep .
}

# have_java succeeds if that Java is new enough for Hadoop 3.5 and Spark 4.
have_java() {
  local home version
  home=$(java_home) || return
  version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release" 2>/dev/null)
  ((${version:-0} >= 17))
}

have_pip() { python3 -m pip --version >/dev/null 2>&1; }
