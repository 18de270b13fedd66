package cli

import (
	"fmt"
	"strings"
	"testing"

	"bobbin/internal/res"
)

func TestParseMemory(t *testing.T) {
	for text, want := range map[string]int64{
		"512": 512, "512m": 512, "2g": 2048, "2G": 2048, "1.5GiB": 1536, "2Gi": 2048, "8 GB": 8192, "1t": 1 << 20, "1025k": 2,
		"": 0, "g": 0, "0": 0, "-1g": 0, "1e3": 0, "2x": 0, "2b": 0, "2gg": 0, "NaN": 0, "4096t": 0,
	} {
		if got, err := parseMemory(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q: got %d, %v, want %d", text, got, err, want)
		}
	}
}

func FuzzParseMemory(f *testing.F) {
	f.Add("1.5g")
	f.Fuzz(func(t *testing.T, text string) {
		mib, err := parseMemory(text)
		if err != nil {
			return
		}
		if again, err := parseMemory(fmt.Sprint(mib, "m")); err != nil || again != mib {
			t.Errorf("%q is %d MiB, which reads back as %d, %v", text, mib, again, err)
		}
	})
}

func TestContainerSize(t *testing.T) {
	if got, err := containerSize("2g", "3"); err != nil || got != res.Of(2048, 3) {
		t.Errorf("got %v, %v", got, err)
	}
	for cpu, want := range map[string]string{"0.2505": "three decimals", "0": "from 0.001", "NaN": "from 0.001", "500m": "such as 2 or 0.25"} {
		if _, err := containerSize("1g", cpu); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("--cpu %s: got %v, want %q", cpu, err, want)
		}
	}
}
