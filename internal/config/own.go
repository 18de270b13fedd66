package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

const (
	ownFile         = "bobbin.yaml"
	maxOwnFileBytes = 1 << 20
)

// ownReader applies bobbin.yaml, which holds what YARN has no key for. Unlike Hadoop's files, it is
// strict: nobody else reads it, so a key that is not known is a mistake.
type ownReader struct {
	path     string
	cluster  *model.Config
	pack     bool
	queues   map[string]ownQueue // by path
	problems []error
}

// setting reads the value of a key, which is given with its section for messages.
type setting func(key string, value *yaml.Node)

// readOwn completes a policy whose queues have been read.
func (s *Site) readOwn(cluster *model.Config) error {
	cluster.Packing = model.Packing{Match: true, Wait: 5 * time.Second}
	cluster.Strain = model.Strain{Load: 2, Pressure: 60}
	if s.Dir == "" {
		return nil
	}
	path := filepath.Join(s.Dir, ownFile)
	if !exists(path) {
		if other := filepath.Join(s.Dir, "bobbin.yml"); exists(other) {
			return fmt.Errorf("%s would not be read; rename it to %s", other, ownFile)
		}
		return nil
	}
	text, err := conf.ReadText(path, maxOwnFileBytes)
	if err != nil {
		return err
	}
	return applyOwn(path, text, cluster)
}

var yamlComplaint = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func applyOwn(path, text string, cluster *model.Config) error {
	r := ownReader{path: path, cluster: cluster, queues: map[string]ownQueue{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			r.applyToQueues()
			return errors.Join(r.problems...)
		case err != nil:
			parts := yamlComplaint.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(parts[1]) // it gives none for the first
			all := strings.Split(text, "\n")
			line = min(max(line, 1), len(all))
			return fmt.Errorf("%s:%d: malformed YAML near %.80q: %s; write `key: value`, indent with plain spaces, and quote a value that begins with | or *",
				path, line, all[line-1], parts[2])
		case !first:
			return fmt.Errorf("%s:%d: a second document begins; remove the --- line", path, document.Line)
		}
		r.read(document.Content[0])
	}
}

func (r *ownReader) read(top *yaml.Node) {
	c := r.cluster
	r.section(map[string]setting{
		"packing":  r.section(map[string]setting{"match": r.truth(&c.Packing.Match), "wait": r.duration(&c.Packing.Wait), "placement": r.placement(&r.pack)}),
		"locality": r.section(map[string]setting{"host-wait": r.duration(&c.Locality.HostWait), "rack-wait": r.duration(&c.Locality.RackWait)}),
		"strain":   r.section(map[string]setting{"load": r.number(&c.Strain.Load, 1000), "pressure": r.number(&c.Strain.Pressure, 100)}),
		"queues":   func(key string, value *yaml.Node) { r.entries(key, value, r.readQueue) },
	})("", top)
}

func (r *ownReader) problem(at *yaml.Node, key, format string, args ...any) {
	if key != "" {
		key += ": "
	}
	if len(r.problems) < maxReported {
		r.problems = append(r.problems, fmt.Errorf("%s:%d: %.300s%s", r.path, at.Line, key, fmt.Sprintf(format, args...)))
	}
}

// entries visits a mapping, which may be left empty.
func (r *ownReader) entries(key string, mapping *yaml.Node, visit func(key string, name, value *yaml.Node)) {
	if mapping.Kind != yaml.MappingNode {
		if mapping.Tag != "!!null" {
			r.problem(mapping, key, "this must hold keys; write each as `key: value`, indented on a line of its own")
		}
		return
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		name, value := pair[0], pair[1]
		inner := strings.TrimPrefix(key+"."+name.Value, ".")
		if line, twice := seen[name.Value]; twice {
			r.problem(name, inner, "it is set on line %d too; remove one", line)
			continue
		}
		seen[name.Value] = name.Line
		if value.Alias != nil {
			value = value.Alias
		}
		visit(inner, name, value)
	}
}

func (r *ownReader) section(settings map[string]setting) setting {
	known := slices.Sorted(maps.Keys(settings))
	return func(key string, mapping *yaml.Node) {
		r.entries(key, mapping, func(key string, name, value *yaml.Node) {
			outer, inner, _ := strings.Cut(name.Value, ".")
			if read := settings[name.Value]; read != nil {
				read(key, value)
			} else if meant := nearMiss(name.Value, known); meant != "" {
				r.problem(name, key, "there is no such key; did you mean %s?", meant)
			} else if settings[outer] != nil {
				r.problem(name, key, "keys are nested, not dotted; write `%s:`, and `%.40s:` indented beneath it", outer, inner)
			} else {
				r.problem(name, key, "there is no such key; the keys here are %s", strings.Join(known, ", "))
			}
		})
	}
}

// scalar makes a setting of a parser, which reports whether the text is good.
func (r *ownReader) scalar(advice string, parse func(text string) bool) setting {
	return func(key string, value *yaml.Node) {
		if value.Kind != yaml.ScalarNode || value.Tag == "!!null" {
			r.problem(value, key, "it needs one value; write %s", advice)
		} else if !parse(strings.TrimSpace(value.Value)) {
			r.problem(value, key, "%.100q will not do; write %s", value.Value, advice)
		}
	}
}

func (r *ownReader) either(into *bool, yes, no string) setting {
	return r.scalar(yes+" or "+no, func(text string) bool {
		*into = strings.EqualFold(text, yes)
		return *into || strings.EqualFold(text, no)
	})
}

func (r *ownReader) truth(into *bool) setting { return r.either(into, "true", "false") }

func (r *ownReader) placement(pack *bool) setting { return r.either(pack, "pack", "spread") }

func (r *ownReader) duration(into *time.Duration) setting {
	return r.scalar("a time from 0 to 24h with its unit, such as 500ms or 5s", func(text string) bool {
		d, err := time.ParseDuration(strings.ToLower(text))
		*into = d
		return err == nil && d >= 0 && d <= 24*time.Hour
	})
}

func (r *ownReader) number(into *float32, most float64) setting {
	return r.scalar(fmt.Sprintf("a number up to %v, or 0 to turn the test off", most), func(text string) bool {
		f, err := strconv.ParseFloat(text, 64)
		*into = float32(f)
		return err == nil && !math.IsNaN(f) && f >= 0 && f <= most
	})
}
