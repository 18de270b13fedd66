#!/usr/bin/env bash
# Plants bugs in the scheduler, one at a time, and fails unless its property tests catch each.
# The sources are not touched: go test reads the changed file through an overlay.
set -euo pipefail
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"
cd "$root/internal/sched"

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

seeds=300 # some bugs show in only one world in 25
decisions=TestDecisionsMatchTheReference
rules=TestRulesHoldWithPreemption
status=0

# plant BUG TEST FILE OLD NEW replaces OLD, which must occur once in FILE, and expects TEST to fail.
plant() {
  local bug=$1 test=$2 file=$3 old=$4 new=$5 source
  source=$(<"$file")
  if [[ $source != *"$old"* || $source == *"$old"*"$old"* ]]; then
    say "STALE   $bug: $file must contain '$old' exactly once"
    status=1
    return
  fi
  printf '%s\n' "${source%%"$old"*}$new${source#*"$old"}" >"$work/$file"
  printf '{"Replace": {"%s": "%s"}}\n' "$(pwd -P)/$file" "$work/$file" >"$work/overlay.json"
  # A failure to compile, a hang or a rule that never fired is no catch: some world must fail.
  go test -overlay "$work/overlay.json" -vet=off -count=1 -failfast -timeout=5m -run "^$test\$" . -seeds $seeds >"$work/log" 2>&1 || true
  if grep -q -- "--- FAIL: $test/" "$work/log"; then
    say "caught  $bug"
  else
    say "MISSED  $bug: $(tail -n 5 "$work/log")"
    status=1
  fi
}

go test . -seeds $seeds >&2 || die "the tests fail without any bug planted"

plant "the youngest application wins a tie" $decisions \
  account.go 'tie: c.serial' 'tie: -c.serial'
plant "a queue's weight is ignored" $decisions \
  branch.go 'share/b.Weight' 'share'
plant "a heap always promotes its left child" $decisions \
  heap.go 'h[child+1].before(h[child])' 'false'
plant "a cell of the index forgets its largest node" $decisions \
  index.go 'b.most.Raise(&n.free)' ''
plant "a node that comes to match an ask is overlooked" $decisions \
  node.go 'l.reconsider(n)' ''
plant "a user is not woken when another stops asking" $decisions \
  tenants.go 'leaf.noteLoosened()' ''
plant "a reservation's patience does not grow" $decisions \
  claims.go '2*max(a.patience, firstPatience)' 'firstPatience'
plant "a node is overfilled" $rules \
  index.go 'need.FitsIn(&n.free) &&' 'n.free[res.Memory] > 0 &&'
plant "a parent's maximum is ignored" $rules \
  limits.go 'b.Capped && !b.allows(need, who)' 'b.leaf && b.Capped && !b.allows(need, who)'
plant "the AM limit ignores the AMs that run" $rules \
  limits.go 'b.masterLimit().Minus(b.masterUsed)' 'b.masterLimit()'
plant "the user limit counts one application only" $rules \
  limits.go '&b.account.tenant.used' '&b.account.used'
plant "an exempt queue is preempted" $rules \
  victims.go '!leaf.config.Preemption.Exempt &&' ''
plant "a container is killed without notice" $rules \
  preempt.go 'l.s.now.Since(c.since) < l.s.config.Preemption.Notice' 'false'
plant "a queue takes more than it is owed" TestPreemptionComesToRest \
  victims.go 'leaf.outlook.owed' '2'
plant "AMs are preempted before workers" TestStarvedQueuesReachTheirGuarantee \
  victims.go 'case !h.Master:' 'case h.Master:'
plant "no room is ever reserved" TestLargeAskIsServedAmongSmallOnes \
  claims.go 'max(1, len(l.pool.nodes)/nodesPerReservation)' 'len(l.pool.nodes)/nodesPerReservation'

((status == 0)) || die "some bugs were not caught"
