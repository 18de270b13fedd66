#!/usr/bin/env bash
# Starts a cluster of two nodes with bin/bobbin, runs a job on it, and stops it. `make demo` runs this.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root"

step() { printf '\n[%3d s] %s\n' "$SECONDS" "$*"; }
note() { printf '[%3d s]   %s\n' "$SECONDS" "$*"; }

# find_spark sets SPARK_HOME, or else says in $lacking what Spark needs.
find_spark() {
  if ! have_java; then
    lacking="Java 17 or later, on PATH or in JAVA_HOME"
  elif ! have_pip || ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then
    lacking="Python 3.10 or later, with pip"
  elif ! SPARK_HOME=$(scripts/fetch.sh spark4); then
    lacking="Apache's pyspark package, which pip could not get (see above)"
  else
    JAVA_HOME=$(java_home)
    export SPARK_HOME JAVA_HOME
    note "$SPARK_HOME"
  fi
}

start_cluster() {
  local line
  mkfifo "$work/ready"
  bin/bobbin up --nodes 2 --memory 3g --dir "$work/cluster" >"$work/ready" 2>"$work/bobbin.log" &
  cluster=$!
  read -r line <"$work/ready" || die "the cluster did not start: $(cat "$work/bobbin.log")"
  note "$line"
  eval "$line"
}

# milestones keeps Spark's log in a file, and shows the lines that mark progress.
milestones() {
  local line
  while IFS= read -r line; do
    printf '%s\n' "$line" >&3
    case $line in
      *"Registered executor "*)
        line=${line#* with ID }
        note "Executor ${line%%,*} is ready"
        ;;
      *"Submitted application application_"* | *"has started running"* | \
        *" ShuffleMapStage "*" finished in "* | *" ResultStage "*" finished in "*)
        note "${line#* INFO *: }"
        ;;
    esac
  done 3>"$work/spark.log"
}

run_spark() {
  step "spark-submit --master yarn examples/wordcount.py LICENSE"
  # For a quick start, Spark uses its jars where they lie, and its JVMs skip the optimizing compiler.
  SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON=$(command -v python3) "$SPARK_HOME/bin/spark-submit" --master yarn \
    --conf "spark.yarn.jars=local:$SPARK_HOME/jars/*" --conf "spark.yarn.stagingDir=file://$work/staging" \
    --conf spark.yarn.appMasterEnv.SPARK_LOCAL_IP=127.0.0.1 --conf spark.scheduler.minRegisteredResourcesRatio=1 \
    --conf=spark.{driver,executor,yarn.am}.extraJavaOptions=-XX:TieredStopAtLevel=1 \
    examples/wordcount.py LICENSE 2>&1 >"$work/result" | milestones ||
    die "Spark failed. Its log ends with:"$'\n'"$(tail -n 30 "$work/spark.log")"
  echo
  cat "$work/result"
}

run_plain() {
  # shellcheck disable=SC2016 # the container's shell expands these
  local greet='echo "hello from $CONTAINER_ID on node $NM_HOST:$NM_PORT"'
  step "bobbin run -n 4 -- sh -c '$greet'"
  bin/bobbin run -n 4 -- sh -c "$greet"
  printf '\nThat job needed no JVM. To run Spark too, the demo needs %s.\n' "$lacking"
}

finish() {
  local status=$?
  if [[ -n $cluster ]]; then
    kill "$cluster" 2>/dev/null || true # Ctrl-C has reached it already
    wait "$cluster" || true
  fi
  if ((status == 0)); then
    rm -rf "$work"
    step "Stopped the cluster. For one that stays: bin/bobbin up"
  else
    say "The logs are in $work"
  fi
}

cluster='' lacking=''
work=$(mktemp -d "${TMPDIR:-/tmp}/bobbin-demo.XXXXXX")
trap finish EXIT
trap 'exit 130' INT TERM

step "Looking for Spark"
find_spark
step "bobbin up --nodes 2"
start_cluster
if [[ -z $lacking ]]; then run_spark; else run_plain; fi
