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
			for line := range strings.Lines(err.Error()) {
				if !locatedError.MatchString(line) {
					t.Errorf("no place or no remedy: %s", line)
				}
			}
		})
	}
}

func TestSampleSites(t *testing.T) {
	const ha, fair = "RM.ha.enabled", "FairScheduler"
	refused := map[string]string{
		"01": ha, "04": ha, "14": ha, "18": ha, "19": ha, "05": fair, "06": fair, "08": fair, "15": fair, "16": fair, "20": fair,
		"13": "has no value", "21": "yarn-site.xml:566: the file ends",
	}
	eachSample(t, "yarn-site", "yarn-site.xml", refused, func(t *testing.T, _ string, rm ResourceManager) {
		checkQueue(t, rm.Cluster.Root)
		if rm.Client.Advertise.wildcard() {
			t.Errorf("advertises %s", rm.Client.Advertise)
		}
	})
}

func TestSampleQueuesGetStocksShares(t *testing.T) {
	refused := map[string]string{"04": "an amount of each resource", "28": "capacity-scheduler.xml:77: the file ends"}
	eachSample(t, "capacity", "capacity-scheduler.xml", refused, func(t *testing.T, file string, rm ResourceManager) {
		ours := map[string]sampleShares{}
		flatten(ours, "root", rm.Cluster.Root, sampleShares{guarantee: sampleClusterMB, maximum: sampleClusterMB})
		for line := range strings.Lines(readSample(t, "stock-shares.tsv")) {
			// Stock's reservation system adds a queue NAME-default that no file names.
			if row := strings.Split(strings.TrimSuffix(line, "\n"), "\t"); row[0] == file && !strings.HasSuffix(row[1], "-default") {
				compareShares(t, row, ours[row[1]])
			}
		}
	})
}

const sampleClusterMB = 100 * 102400

type sampleShares struct{ guarantee, maximum, apps, masters float64 }

func flatten(into map[string]sampleShares, path string, q model.QueueConfig, parent sampleShares) {
	s := sampleShares{guarantee: parent.guarantee * q.Guarantee, maximum: parent.maximum * q.Maximum, apps: float64(q.MaxApps)}
	s.masters = s.maximum * q.MasterShare
	into[path] = s
	for _, child := range q.Children {
		flatten(into, path+"."+child.Name, child, s)
	}
}

func compareShares(t *testing.T, row []string, ours sampleShares) {
	t.Helper()
	for _, column := range []struct {
		name       string
		index      int
		got, slack float64
	}{
		// Stock works in float32, and rounds the masters' limit up to a whole allocation.
		{"guarantee", 2, ours.guarantee, 2}, {"maximum", 4, ours.maximum, 2}, {"applications", 6, ours.apps, 1}, {"masters", 7, ours.masters, 1024},
	} {
		// Stock lets this queue have the applications of its share of a node label.
		if row[1] == "root.gpus" && column.name == "applications" {
			continue
		}
		if want, err := strconv.ParseFloat(row[column.index], 64); err == nil && math.Abs(column.got-want) > column.slack {
			t.Errorf("%s: %s is %v, and stock's is %v", row[1], column.name, column.got, want)
		}
	}
}
