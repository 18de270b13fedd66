package config

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/queues"
	"bobbin/internal/res"
)

func ownWith(t *testing.T, text string, settings ...string) (model.Config, error) {
	t.Helper()
	const fair = `<allocations><queue name="batch"><queue name="etl"><weight>3</weight></queue><queue name="ml"/></queue><queue name="web"/></allocations>`
	rm, err := siteAmong(t, map[string]string{ownFile: text, defaultFairFile: fair}, settings...).ResourceManager()
	return rm.Cluster, err
}

func TestOwnFile(t *testing.T) {
	c, err := ownWith(t, "\uFEFF"+strings.ReplaceAll(`# ours
packing: {match: False, wait: 1m, placement: pack}
locality:
  host-wait: 250ms
strain:
  load: 0
  pressure: 42.5
queues:
  root.batch: {placement: spread, labels: "|spot|od"}
  root.batch.ml:
    labels: gpu
`, "\n", "\r\n"), useFair)
	if err != nil {
		t.Fatal(err)
	}
	same(t, "settings", []any{c.Packing, c.Locality, c.Strain},
		[]any{model.Packing{Wait: time.Minute}, model.Locality{HostWait: 250 * time.Millisecond}, model.Strain{Pressure: 42.5}})
	tree := queues.NewTree(&c)
	for path, want := range map[string][]any{
		"web": {true, "", false}, "new": {true, "", false}, "batch.etl": {false, "|spot|od", true}, "batch.ml": {false, "gpu", false}, "batch.x.y": {false, "|spot|od", true},
	} {
		q, err := tree.Ensure(path)
		if err != nil {
			t.Fatal(err)
		}
		same(t, path, []any{q.Config.Pack, q.Config.DefaultLabels, q.MayUse("spot")}, want)
	}
	for label, want := range map[string]map[string]float64{"spot": {"root.batch.etl": 0.75, "root.web": 0}, "gpu": {"root.batch.ml": 1}} {
		tree.Resolve(label, res.Of(1000, 1000), func(q *queues.Queue, a queues.Allowance) {
			if share, listed := want[q.Path]; listed && a.Fraction != share {
				t.Errorf("%s has %v of %s", q.Path, a.Fraction, label)
			}
		})
	}
}

func TestOwnLabelsMustBeAccessibleInACapacityFile(t *testing.T) {
	const text = `queues: {root.default: {labels: "|spot"}}`
	_, err := ownWith(t, text, "CS.root.default.accessible-node-labels=gpu")
	says(t, err, "bobbin.yaml:1", "CS.root.default.accessible-node-labels")
	c, err := ownWith(t, text, "CS.root.default.accessible-node-labels=spot")
	if err != nil || c.Root.Children[0].DefaultLabels != "|spot" {
		t.Errorf("%+v, %v", c.Root, err)
	}
}

func TestOwnFileIsStrict(t *testing.T) {
	for text, want := range map[string]string{
		"pakcing: {}":                          "1: pakcing: there is no such key; did you mean packing?",
		"locality:\n  host_wait: 1s":           "2: locality.host_wait: there is no such key; did you mean host-wait?",
		"packing.wait: 1s":                     "1: packing.wait: keys are nested",
		"colour: red":                          "1: colour: there is no such key; the keys here are locality, packing, queues, strain",
		"packing:\n  wait: 5":                  `2: packing.wait: "5" will not do; write a time`,
		"packing:\n  match:":                   "2: packing.match: it needs one value",
		"packing: pack":                        "1: packing: this must hold keys",
		"strain: {pressure: 101}":              "1: strain.pressure",
		"strain: {}\nstrain: {}":               "2: strain: it is set on line 1 too",
		"strain:\n\tload: 1":                   "2: malformed YAML",
		"strain: {}\n---\nstrain: {}":          "2: a second document",
		"queues:\n  etl: {}":                   "2: queues.etl: there is no such queue; did you mean root.batch.etl?",
		"queues: {root.web: {labels: 'a b'}}":  "1: queues.root.web.labels: in the label expression",
		"queues:\n root.web:\n  labels: |spot": "3: malformed YAML",
		"#" + strings.Repeat(" ", 1<<20):       " the file may hold 1024 KiB",
	} {
		_, err := ownWith(t, text, useFair)
		says(t, err, "bobbin.yaml:"+want)
	}
	for _, empty := range []string{"", "# nothing\n", "---\n", "packing:\n"} {
		if c, err := ownWith(t, empty); err != nil || !c.Packing.Match {
			t.Errorf("%q: %v", empty, err)
		}
	}
}

func FuzzOwnFile(f *testing.F) {
	f.Add("packing: &a {wait: 1s, placement: pack}\nqueues: {root.a: {labels: '|x'}, root: *a}")
	f.Add("queues: &a {root: *a}")
	located := regexp.MustCompile(`^f:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		var cluster model.Config
		cluster.Dialect = model.FairFile
		file := &conf.Element{Children: []*conf.Element{{Name: "queue", Attributes: []conf.Attribute{{Name: "name", Value: "a"}}}}}
		if _, err := compileFair(file, conf.New(), &cluster); err != nil {
			t.Fatal(err)
		}
		if err := applyOwn("f", text, &cluster); err != nil && !located.MatchString(err.Error()) {
			t.Error(err)
		}
	})
}
