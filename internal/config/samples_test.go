package config

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
	"bobbin/internal/testenv"
)

// The samples are real sites' files. They are only read: the hosts that they name are not ours.

var locatedError = regexp.MustCompile(`^\S+\.xml:\d+: .+; .+`)

func readSample(t *testing.T, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, append([]string{"configs"}, elem...)...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// eachSample loads every file of a folder under the given name, and hands on those that load.
// The ones in refused, known by their numbers, must give located errors that hold the text.
func eachSample(t *testing.T, folder, as string, refused map[string]string, check func(*testing.T, string, ResourceManager)) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "configs", folder), "*.xml"))
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			var rm ResourceManager
			site, err := LoadSite(folderWith(t, as, readSample(t, folder, name)))
			if err == nil {
				rm, err = site.ResourceManager()
			}
			want := refused[name[:2]]
			if (err != nil) != (want != "") {
				t.Fatalf("got %v, want %q", err, want)
			}
			if err == nil {
				check(t, folder+"/"+name, rm)
				return
			}
			says(t, err, want)
			allLocated(t, err)
		})
	}
}

func allLocated(t *testing.T, err error) {
	t.Helper()
	for line := range strings.Lines(err.Error()) {
		if !locatedError.MatchString(line) {
			t.Errorf("no place or no remedy: %s", line)
		}
	}
}

func TestSampleSites(t *testing.T) {
	const ha = "RM.ha.enabled"
	refused := map[string]string{
		"01": ha, "04": ha, "14": ha, "18": ha, "19": ha, "13": "has no value", "16": "fair-scheduler.xml does not exist",
		"21": "yarn-site.xml:566: the file ends",
	}
	eachSample(t, "yarn-site", "yarn-site.xml", refused, func(t *testing.T, _ string, rm ResourceManager) {
		if rm.Client.Advertise.wildcard() {
			t.Errorf("advertises %s", rm.Client.Advertise)
		}
	})
}

// lenient holds the files that Hadoop 3.5 refuses and older releases run, with the warning that each gets instead.
var lenient = map[string]string{"03": "leaves nothing for this one", "05": "root.sample_queue, which is a parent", "10": "fifo as the default"}

func TestFairSamplesGetStocksVerdictsAndShares(t *testing.T) {
	for _, verdict := range sampleRows(t, "stock-verdicts.tsv", "fair/") {
		name := filepath.Base(verdict[0])
		t.Run(name, func(t *testing.T) {
			site, err := LoadSite(folderWith(t, defaultFairFile, readSample(t, verdict[0])))
			if err != nil {
				t.Fatal(err)
			}
			cluster, warnings, err := site.Policy()
			switch warning := lenient[name[:2]]; {
			case (err == nil) != (verdict[1] == "loads" || warning != ""):
				t.Fatalf("stock: %q; got %v", verdict[1:], err)
			case err != nil:
				allLocated(t, err)
			case warning != "":
				says(t, warnings, warning)
			default:
				compareFairShares(t, &cluster, sampleRows(t, "stock-shares.tsv", verdict[0]))
			}
		})
	}
}

func sampleRows(t *testing.T, table, prefix string) (rows [][]string) {
	t.Helper()
	for line := range strings.Lines(readSample(t, table)) {
		if strings.HasPrefix(line, prefix) {
			rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		}
	}
	if len(rows) == 0 {
		t.Fatalf("%s has nothing on %s", table, prefix)
	}
	return rows
}

func compareFairShares(t *testing.T, cluster *model.Config, rows [][]string) {
	t.Helper()
	total, tree := res.Of(100*102400, 100*32), queues.NewTree(cluster)
	ours := map[string]queues.Allowance{}
	tree.Resolve("", total, func(q *queues.Queue, a queues.Allowance) { ours[q.Path] = a })
	if len(ours) != len(rows) {
		t.Errorf("%d queues, and stock has %d", len(ours), len(rows))
	}
	for _, row := range rows {
		q, a := tree.Find(row[1]), ours[row[1]]
		if q == nil {
			t.Fatalf("%s is missing", row[1])
		}
		compare := func(column int, what string, got float64) {
			if want, err := strconv.ParseFloat(row[column], 64); err == nil && math.Abs(got-want) > 2 { // stock rounds at each level
				t.Errorf("%s: %s is %v, and stock's is %v", q.Path, what, got, want)
			}
		}
		compare(2, "the fair share", float64(a.Guaranteed[res.Memory]))
		if q.Parent != nil && !q.Parent.Config.ByMemory {
			compare(3, "the fair share of CPU", float64(a.Guaranteed.VCores()))
		}
		compare(4, "the maximum", float64(a.Maximum[res.Memory]))
		compare(5, "the maximum of CPU", float64(a.Maximum.VCores()))
		if row[4] == "" && a.Capped {
			t.Errorf("%s has a maximum, and stock's has none", q.Path)
		}
		if limit := q.Config.MaxRunning; limit.Set != (row[6] != "") || (limit.Set && strconv.Itoa(limit.Most) != row[6]) {
			t.Errorf("%s runs %+v, and stock's %q", q.Path, limit, row[6])
		}
		// Stock takes an idle queue's share for AMs of its own maximum, whatever its parent's is.
		room := a.Maximum[res.Memory]
		if !a.Capped {
			room = total[res.Memory]
		}
		compare(7, "the masters' limit", q.Config.MasterShare*float64(room))
	}
}
