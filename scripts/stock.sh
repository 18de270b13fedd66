#!/usr/bin/env bash
# Runs stock Hadoop, as a peer for the tests and the benchmark. The JVM takes over this script's pid.
#   stock.sh resourcemanager|nodemanager|namenode|datanode [--conf DIR] [ARG...]
#   stock.sh application|applicationattempt|container|node|queue [--conf DIR] [ARG...]   the yarn command
#   stock.sh cluster|rmadmin|nodeattributes [--conf DIR] [ARG...]                        more of it
#   stock.sh dfs [--conf DIR] [ARG...]                                                   hdfs dfs
#   stock.sh java [--conf DIR] CLASS [ARG...]                                            a class on CLASSPATH
# DIR defaults to HADOOP_CONF_DIR. STOCK_OPTS adds JVM options, and STOCK_LOG sets the log level.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  sed -n '2,8s/^# //p' "$0" >&2
  exit 2
}

(($# > 0)) || usage
role=$1
shift
if [[ ${1:-} == --conf ]]; then
  (($# > 1)) || usage
  HADOOP_CONF_DIR=$2
  shift 2
fi

hadoop=org.apache.hadoop
case $role in
  resourcemanager) set -- $hadoop.yarn.server.resourcemanager.ResourceManager "$@" ;;
  nodemanager) set -- $hadoop.yarn.server.nodemanager.NodeManager "$@" ;;
  namenode) set -- $hadoop.hdfs.server.namenode.NameNode "$@" ;;
  datanode) set -- $hadoop.hdfs.server.datanode.DataNode "$@" ;;
  application | applicationattempt | container) set -- $hadoop.yarn.client.cli.ApplicationCLI "$role" "$@" ;;
  node) set -- $hadoop.yarn.client.cli.NodeCLI "$@" ;;
  queue) set -- $hadoop.yarn.client.cli.QueueCLI "$@" ;;
  cluster) set -- $hadoop.yarn.client.cli.ClusterCLI "$@" ;;
  rmadmin) set -- $hadoop.yarn.client.cli.RMAdminCLI "$@" ;;
  nodeattributes) set -- $hadoop.yarn.client.cli.NodeAttributesCLI "$@" ;;
  dfs) set -- $hadoop.fs.FsShell "$@" ;;
  java) ;;
  *) usage ;;
esac
case $role in
  *manager | namenode | datanode) level=INFO ;;
  *) level=WARN ;;
esac

[[ -d ${HADOOP_CONF_DIR:-} ]] || die "name a configuration folder with --conf DIR or HADOOP_CONF_DIR"
have_java || die "Hadoop needs Java 17 or later, on PATH or in JAVA_HOME"
jars=$("$root/scripts/fetch.sh" hadoop)
JAVA_HOME=$(java_home)
export JAVA_HOME HADOOP_CONF_DIR # a NodeManager hands both to its containers
read -r -a options <<<"-Djava.net.preferIPv4Stack=true ${STOCK_OPTS:-}"

exec "$JAVA_HOME/bin/java" --add-opens=java.base/java.lang=ALL-UNNAMED \
  -Dlog4j.configuration="file:$root/scripts/hadoop/log4j.properties" -Dstock.level="${STOCK_LOG:-$level}" \
  "${options[@]}" -cp "$HADOOP_CONF_DIR${CLASSPATH:+:$CLASSPATH}:$jars:$jars/*" "$@"
