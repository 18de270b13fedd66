package cli

import (
	"testing"

	"bobbin/internal/res"
)

func TestParseClusterSize(t *testing.T) {
	for text, want := range map[string]res.Vector{
		"": {}, "memory=10000g,vcores=3200": res.Of(10240000, 3200), "VCores = 2 , memory=10000TiB": res.Of(10000<<20, 2), "memory=4096": res.Of(4096, 0),
	} {
		if got, err := parseClusterSize(text); err != nil || got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"10g", "vcores=4", "memory=0", "memory=1g,vcores=nan", "memory=1g,memory=2g", "memory=1g,gpu=1", "memory=10,000g", "memory=1g,vcores=-1"} {
		if got, err := parseClusterSize(text); err == nil {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func FuzzParseClusterSize(f *testing.F) {
	f.Add("memory=1.5t,vcores=3200")
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := parseClusterSize(text); err == nil && text != "" && (size[res.Memory] < 1 || size[res.CPU] < 0) {
			t.Errorf("%q: %v", text, size)
		}
	})
}
