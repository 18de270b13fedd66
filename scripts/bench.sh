#!/usr/bin/env bash
# Measures bobbin and stock YARN side by side, in a network with only loopback where one can be had.
#   bench.sh [FLAG...]   the flags are those of `bobbin bench`; build bin/bobbin first
# STOCK lists the kinds of stock server to measure: stock (the default), stock-capacity, or both.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

bobbin=$root/bin/bobbin
[[ -x $bobbin ]] || die "$bobbin is missing; run make build"
bench=("$bobbin" bench --server "bobbin=$bobbin")
if have_java; then
  "$root/scripts/fetch.sh" hadoop >/dev/null # while there is a network
  for kind in ${STOCK:-stock}; do
    bench+=(--server "$kind=$root/scripts/stock.sh")
  done
else
  say "Stock YARN needs Java 17 or later, on PATH or in JAVA_HOME. Measuring bobbin alone."
fi

# A new network's loopback is down until someone raises it.
if have ip; then
  raise='ip link set lo up'
else
  raise="python3 -c 'import fcntl, socket, struct; s = socket.socket(); fcntl.ioctl(s, 0x8914, struct.pack(\"16sH22x\", b\"lo\", 0x41))'"
fi
private=(unshare --net)
((EUID == 0)) || private+=(--map-root-user)
if "${private[@]}" sh -c "$raise" 2>/dev/null; then
  exec "${private[@]}" sh -c "$raise"' && exec "$@"' sh "${bench[@]}" "$@"
fi
say "No private network is to be had here. Using this machine's loopback."
exec "${bench[@]}" "$@"
