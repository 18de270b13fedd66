#!/usr/bin/env bash
# Gets a real component into ${XDG_CACHE_HOME:-~/.cache}/bobbin, and prints its folder.
#   fetch.sh hadoop           the jars of Hadoop 3.5.0 (needs Maven)
#   fetch.sh spark4|spark3    SPARK_HOME of Spark 4.3.0 or 3.5.10, from Apache's pyspark package (needs pip)
#   fetch.sh --cached NAME    fetches nothing, and fails if NAME is not in the cache
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

fetch_hadoop() {
  have mvn || die "Hadoop's jars come from Maven, and mvn is not on PATH"
  say "Fetching Hadoop into $folder"
  cp "$root/scripts/hadoop/pom.xml" "$work" # Maven writes beside its project file
  mvn --quiet --batch-mode -Dstyle.color=never --file "$work/pom.xml" dependency:copy-dependencies \
    -DincludeScope=runtime -DoutputDirectory="$1" >&2
  # HDFS's daemons refuse to start without these on the class path, and its jars lack them.
  mkdir -p "$1"/webapps/{hdfs,datanode,static}
}

# The package carries py4j as a zip in python/lib, which spark-submit puts on Python's path.
fetch_spark() {
  have_pip || die "Spark comes from the pyspark package, and python3 has no pip"
  say "Fetching Spark $version (up to 500 MB) into $folder"
  python3 -m pip install --no-deps --no-compile --no-cache-dir --disable-pip-version-check \
    --target "$work/packages" "pyspark==$version" >&2
  mv "$work/packages/pyspark" "$1"
}

cached_only=false
if [[ ${1:-} == --cached ]]; then
  cached_only=true
  shift
fi
case ${1:-} in
  hadoop) kind=hadoop version=3.5.0-$(cksum <"$root/scripts/hadoop/pom.xml" | cut -d' ' -f1) ;;
  spark4) kind=spark version=4.3.0 ;;
  spark3) kind=spark version=3.5.10 ;;
  *) die "usage: fetch.sh [--cached] hadoop|spark4|spark3" ;;
esac
folder=$cache/$kind-$version

if [[ ! -d $folder ]]; then
  $cached_only && die "$1 is not in $cache"
  mkdir -p "$cache"
  work=$(mktemp -d "$cache/.fetch.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  fresh=$work/${folder##*/}
  case $kind in
    hadoop) fetch_hadoop "$fresh" ;;
    spark) fetch_spark "$fresh" ;;
  esac
  # The folder appears whole or not at all. Of two fetches at once, the first to finish wins.
  [[ -d $folder ]] || mv "$fresh" "$cache/" || [[ -d $folder ]]
fi
echo "$folder"
