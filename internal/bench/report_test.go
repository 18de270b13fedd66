package bench

import (
	"strings"
	"testing"
)

func TestTableGivesTheRatioAndTheCaveats(t *testing.T) {
	o := Defaults()
	o.NodeCores = 32
	fast := Sample{Offered: 120_000, Completed: 120_000, PerCPUSecond: 150_000, ServerCores: 0.8, Sustained: true}
	slow := Sample{Offered: 11_000, Completed: 10_000, PerCPUSecond: 7500, ServerCores: 1.3, Shortfall: "completions fell 2.0 s behind"}
	slower := Sample{Offered: 6000, Completed: 6000, PerCPUSecond: 5000, ServerCores: 1.2, Sustained: true}
	report := newReport(o, Result{Server: Bobbin, Full: fast, Half: &fast}, Result{Server: Stock, Full: slow}, Result{Server: StockCapacity, Full: slower})
	var out strings.Builder
	if err := report.WriteTable(&out); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{
		"containers per server CPU-second           150,000        150,000    7,500            5,000\n",
		"bobbin over stock: 20.0 times the containers per CPU-second, 12.0 times the containers per second",
		"bobbin over stock-capacity: 30.0 times the containers per CPU-second, 20.0 times the containers per second",
		"note on bobbin: the nodes were close to full",
		"note on stock: 11,000 a second was not sustained: completions fell 2.0 s behind",
	} {
		if !strings.Contains(out.String(), part) {
			t.Errorf("the table lacks %q:\n%s", part, &out)
		}
	}
}
