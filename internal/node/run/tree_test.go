package run

import (
	"os"
	"slices"
	"testing"
)

// Numbers above any real process's, so that none is the test's own.
const base = 1 << 23

func proc(pid, parent, session int, started uint64) process {
	return process{identity: identity{base + pid, started}, parent: base + parent, session: base + session, residentBytes: 100}
}

func pids(members []process) []int {
	var list []int
	for _, p := range members {
		list = append(list, p.pid-base)
	}
	slices.Sort(list)
	return list
}

func TestMembers(t *testing.T) {
	tr := newTree(markFor("here"))
	tr.leader = proc(10, 2, 10, 50)
	marked, foreign, zombie := proc(13, 1, 13, 53), proc(20, 2, 20, 60), proc(15, 10, 10, 55)
	marked.mark, foreign.mark, zombie.dead = markFor("here"), markFor("there"), true
	for _, step := range []struct {
		story string
		table []process
		want  []int
	}{
		{"by session, descent and mark", []process{tr.leader, proc(11, 1, 10, 51), proc(12, 11, 12, 52), marked, foreign, zombie}, []int{10, 11, 12, 13}},
		{"a child older than its parent is another's", []process{tr.leader, proc(12, 10, 12, 52), proc(5, 10, 5, 7)}, []int{10, 12}},
		{"an orphan is remembered, and the session outlives its leader", []process{proc(12, 1, 12, 52), proc(16, 1, 10, 56)}, []int{12, 16}},
		{"strangers have taken the numbers", []process{proc(10, 1, 10, 90), proc(12, 10, 10, 91)}, nil},
	} {
		if got := pids(tr.members(newTable(step.table))); !slices.Equal(got, step.want) {
			t.Errorf("%s: the members are %v, want %v", step.story, got, step.want)
		}
	}
}

func TestAFreshForkCountsOnlyFromTwiceTheLimit(t *testing.T) {
	tr := newTree(markFor("here"))
	tr.leader = proc(10, 2, 10, 50)
	const limit = 120
	for _, round := range []struct {
		story string
		table []process
		over  bool
	}{
		{"alone", []process{tr.leader}, false},
		{"just forked", []process{tr.leader, proc(11, 10, 10, 51)}, false},
		{"another fork in its place", []process{tr.leader, proc(11, 10, 10, 52)}, false},
		{"the fork has stayed", []process{tr.leader, proc(11, 10, 10, 52)}, true},
		{"two fresh forks", []process{tr.leader, proc(12, 10, 10, 53), proc(13, 10, 10, 54)}, true},
	} {
		if usage := tr.measure(newTable(round.table)); usage.Resident.Exceeds(limit) != round.over {
			t.Errorf("%s: %+v against %d", round.story, usage.Resident, limit)
		}
	}
}

const statLine = "77 (a) Z (b) S 70 77 71 0 -1 4194304 1 0 0 0 0 0 0 0 20 0 3 0 9876 8192 5 18446744073709551615 0\n"

func TestParseStat(t *testing.T) {
	want := process{identity: identity{77, 9876}, name: "a) Z (b", parent: 70, session: 71, virtualBytes: 8192, residentBytes: 5 * int64(os.Getpagesize())}
	if got := must(parseStat([]byte(statLine))); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

const psLine = "  501     1  2048 4096 Ss   Thu Jan  1 00:01:40 1970     /Applications/Some App/java\n"

func TestParsePS(t *testing.T) {
	want := process{identity: identity{501, 100}, name: "java", parent: 1, residentBytes: 2 << 20, virtualBytes: 4 << 20}
	if got := must(parsePS(psLine)); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzProcessLines(f *testing.F) {
	f.Add(statLine)
	f.Add(psLine)
	f.Fuzz(func(_ *testing.T, text string) {
		_, _ = parseStat([]byte(text))
		_, _ = parsePS(text)
	})
}
