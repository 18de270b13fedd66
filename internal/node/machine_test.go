package node

import (
	"testing"
	"time"
)

const meminfo = "MemTotal: 8192 kB\nMemFree: 1 kB\nMemAvailable: 6144 kB\nSwapTotal: 1024 kB\nSwapFree: 1000 kB\n"

func TestMachineMeter(t *testing.T) {
	var meter machineMeter
	if first := meter.parse(time.Unix(10, 0), "", "cpu  100 0 100 5000 70 0 0\n"); first != (Machine{}) {
		t.Errorf("the first reading is %+v", first)
	}
	want := Machine{ResidentBytes: 2 << 20, SwappedBytes: 24 << 10, BusyCores: 1.5}
	if got := meter.parse(time.Unix(12, 0), meminfo, "cpu  300 10 170 9000 99 5 15\ncpu0 1 1 1\n"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzMachineMeter(f *testing.F) {
	f.Add(meminfo, "cpu  1 2 3")
	f.Fuzz(func(t *testing.T, meminfo, stat string) {
		meter := machineMeter{at: time.Unix(1, 0)}
		if got := meter.parse(time.Unix(2, 0), meminfo, stat); got.BusyCores < 0 {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestStrain(t *testing.T) {
	const stat = "cpu  1 2 3\ncpu0 1 2 3\ncpu1 1 2 3\nintr 5\n"
	const stalls = "some avg10=12.50 avg60=3.00 avg300=1.00 total=9\nfull avg10=2.00 avg60=0.00 avg300=0.00 total=1\n"
	if load, stalled := loadPerCore("3.00 1.00 0.50 2/345 6789\n", stat), pressure(stalls); load != 1.5 || stalled != 12.5 {
		t.Errorf("the load is %v and the pressure %v, want 1.5 and 12.5", load, stalled)
	}
	if load, stalled := loadPerCore("", ""), pressure(""); load != 0 || stalled != 0 {
		t.Errorf("without /proc the load is %v and the pressure %v", load, stalled)
	}
}
