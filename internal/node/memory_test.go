package node

import (
	"testing"
	"unicode/utf8"

	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/node/run"
	"bobbin/internal/res"
)

func TestJudge(t *testing.T) {
	usage := func(residentMiB, virtualMiB int64) run.Usage {
		return run.Usage{Resident: run.Bytes{All: residentMiB << 20, Settled: residentMiB << 20}, Virtual: run.Bytes{All: virtualMiB << 20, Settled: virtualMiB << 20}}
	}
	grant := &Grant{Allotment: model.Allotment{Asked: res.Of(512, 1)}}
	for _, c := range []struct {
		physical, virtual bool
		usage             run.Usage
		status            int32
		text              string
	}{
		{true, false, usage(600, 700), model.ExitOverPhysical, "Current usage: 600 MB of 512 MB physical memory used; 700 MB of 1.0 GB virtual memory used. Killing container."},
		{true, false, usage(512, 2867), 0, ""},
		{true, true, usage(264, 2867), model.ExitOverVirtual, "2.8 GB of 1.0 GB virtual memory used"},
		{false, false, usage(5000, 5000), 0, ""},
	} {
		status, text := judge(config.MemoryChecks{Physical: c.physical, Virtual: c.virtual, VirtualRatio: 2.1}, grant, 1, c.usage)
		if status != c.status {
			t.Errorf("%+v gives %d", c, status)
		}
		mentions(t, text, c.text)
	}
}

func TestSpellBytes(t *testing.T) {
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KB", 1 << 30: "1 GB", 1<<30 - 1: "1.0 GB", 600<<20 + 300_000: "600.3 MB"} {
		if got := spellBytes(n); got != want {
			t.Errorf("%d is spelt %s, want %s", n, got, want)
		}
	}
}

func FuzzClip(f *testing.F) {
	f.Add("größer als die Grenze \xff", uint8(15))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		if got := clip(text, int(limit)); len(got) > int(limit) || !utf8.ValidString(got) {
			t.Fatalf("clipped to %q", got)
		}
	})
}
