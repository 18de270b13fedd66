//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"
)

// tinyBench is a load that any machine carries. The tests count containers, and judge no speed.
func tinyBench(flags ...string) []string {
	return append([]string{"bench", "--nodes", "40", "--apps", "6", "--rate", "300", "--warm", "0", "--window", "3s"}, flags...)
}

func TestBenchStartsAndMeasuresAServer(t *testing.T) {
	t.Parallel()
	p := start(t, "bobbin bench", command(binary(), tinyBench("--json", "--server", "bobbin="+binary())...))
	var report struct {
		Results []struct {
			Server string
			Full   map[string]any
		}
	}
	must(t, json.Unmarshal([]byte(p.succeed(t)), &report))
	if len(report.Results) != 1 || report.Results[0].Server != "bobbin" {
		t.Fatalf("the report is %+v", report)
	}
	for _, figure := range []string{"containers_per_s", "granted_in_call", "heartbeats_per_s", "allocate_p99_ms", "resident_mib"} {
		if value, _ := report.Results[0].Full[figure].(float64); value <= 0 {
			t.Errorf("%s is %v", figure, report.Results[0].Full[figure])
		}
	}
}

func TestBenchLeavesARunningServerAsItFoundIt(t *testing.T) {
	t.Parallel()
	c := startCluster(t, clusterSpec{})
	args := tinyBench("--pid", fmt.Sprint(c.manager.cmd.Process.Pid))
	mentions(t, "the table", c.bobbin(t, args...).succeed(t), "applications: 6, queues: 1", "containers per server CPU-second")
	eventually(t, "the simulated nodes to be gone", func() bool { return c.activeNodes() == 0 })
	for _, app := range c.apps(t) {
		c.awaitState(t, app.ID, "KILLED")
	}

	c.addNode(t, nodeOf(1024))
	p := c.bobbin(t, args...)
	wantStatus(t, p, 1)
	mentions(t, "stderr", p.stderr(), "already has nodes")
}
