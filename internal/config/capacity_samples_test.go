package config

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"bobbin/internal/queues"
	"bobbin/internal/res"
)

func TestCapacitySamplesGetStocksVerdictsAndShares(t *testing.T) {
	refused := map[string]string{"06": "mapping 1 leads to queue1", "28": "capacity-scheduler.xml:77: the file ends"}
	// Stock refuses these too. Here they load on purpose, with a warning.
	tolerated := map[string]string{
		"12": "CS.root.accessible-node-labels.default.capacity: the value -1 has no effect",
		"18": "CS.root.Applications.ordering-policy: fifo orders the applications of a leaf",
		"21": "CS.root.ordering-policy: fair orders the applications of a leaf",
		"27": "mapred.capacity-scheduler.",
	}
	for line := range strings.Lines(readSample(t, "stock-verdicts.tsv")) {
		if name, ours := strings.CutPrefix(line, "capacity/"); ours && strings.Contains(line, "\trefused") != (refused[name[:2]]+tolerated[name[:2]] != "") {
			t.Errorf("stock's verdict is not expected: %s", line)
		}
	}
	eachSample(t, "capacity", "capacity-scheduler.xml", refused, func(t *testing.T, file string, rm ResourceManager) {
		if want := tolerated[strings.TrimPrefix(file, "capacity/")[:2]]; want != "" {
			says(t, rm.Warnings, "capacity-scheduler.xml", want)
		}
		checkQueue(t, rm.Cluster.Root)
		ours := map[string][]float64{}
		queues.NewTree(&rm.Cluster).Resolve("", res.Of(102400, 32).Times(100), func(q *queues.Queue, a queues.Allowance) {
			ours[q.Path] = []float64{
				float64(a.Guaranteed[res.Memory]), float64(a.Guaranteed[res.CPU]) / res.Core, float64(a.Maximum[res.Memory]), float64(a.Maximum[res.CPU]) / res.Core,
				float64(q.Config.MaxApps.Most), float64(a.Maximum[res.Memory]) * q.Config.MasterShare,
			}
		})
		for line := range strings.Lines(readSample(t, "stock-shares.tsv")) {
			// Stock's reservation system adds a queue NAME-default that no file names.
			if row := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); row[0] == file && !strings.HasSuffix(row[1], "-default") {
				compareWithStock(t, row, ours[row[1]])
			}
		}
	})
}

func compareWithStock(t *testing.T, row []string, ours []float64) {
	t.Helper()
	if ours == nil {
		t.Fatalf("%s is missing", row[1])
	}
	// Stock works in float32, and rounds the masters' limit up to a whole allocation.
	for i, slack := range []float64{2, 1, 2, 1, 1, 1024} {
		if want, err := strconv.ParseFloat(row[i+2], 64); err == nil && math.Abs(ours[i]-want) > slack {
			t.Errorf("%s: column %d is %v, and stock's is %v", row[1], i+3, ours[i], want)
		}
	}
}
