package res

import (
	"math"
	"testing"
)

func TestConvert(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		amount   int64
		from, to string
		want     int64
	}{
		{2, "Gi", "Mi", 2048}, {3, "G", "Mi", 2861}, {1500, "m", "", 1}, {5, "", "m", 5000}, {1, "k", "m", 1e6},
		{math.MaxInt64, "p", "Pi", 0}, {0, "Pi", "p", 0}, {math.MaxInt64, "Ki", "Mi", math.MaxInt64 / 1024},
		{1, "Pi", "p", refused}, {math.MaxInt64, "Mi", "Ki", refused}, {1, "GB", "Mi", refused}, {-1, "Gi", "Mi", refused},
	} {
		got, err := Convert(c.amount, c.from, c.to)
		if err != nil {
			got = refused
		}
		if got != c.want {
			t.Errorf("%d%s in %q: got %d, %v; want %d", c.amount, c.from, c.to, got, err, c.want)
		}
	}
}
