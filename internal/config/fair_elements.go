package config

import (
	"maps"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
)

const noReservations = "there is no reservation system, so capacity cannot be booked ahead"

// successors maps the elements of Hadoop 1's Fair Scheduler, which YARN passes over, to today's.
var successors = map[string]string{
	"minMaps": "minResources", "minReduces": "minResources", "maxMaps": "maxResources", "maxReduces": "maxResources",
	"maxRunningJobs": "maxRunningApps", "userMaxJobsDefault": "userMaxAppsDefault", "poolMaxJobsDefault": "queueMaxAppsDefault",
	"defaultPoolSchedulingMode": "defaultQueueSchedulingPolicy", "defaultSchedulingMode": "defaultQueueSchedulingPolicy",
}

// impalas are the elements that Impala's admission control reads from the same file.
var impalas = []string{"userQueryLimit", "groupQueryLimit", "onlyCoordinators"}

// repeatable elements may stand several times in one place.
var repeatable = []string{"queue", "pool", "user", "rule"}

// visit hands each element inside parent to its reader. Like stock, it passes over those that have none.
func (r *fairReader) visit(parent *conf.Element, readers fields) {
	if stray := text(parent); stray != "" {
		r.warn(parent, "the text %.40q is ignored; put a comment between <!-- and -->", stray)
	}
	earlier := map[string]*conf.Element{}
	for _, e := range parent.Children {
		read := readers[e.Name]
		if read == nil {
			r.passOver(e, r.whyUnknown(e.Name, readers))
			continue
		}
		if first := earlier[e.Name]; first != nil && !slices.Contains(repeatable, e.Name) && (text(first) != text(e) || len(e.Children) > 0) {
			r.warn(e, "it replaces the one at %s; remove one", first.Where)
		}
		earlier[e.Name] = e
		read(e)
	}
}

func (r *fairReader) whyUnknown(name string, here fields) string {
	const likewise = "YARN passes it over too; "
	if len(r.repeats.names) >= maxReported { // a new name would not be shown
		return likewise + "remove it"
	}
	_, atTop := r.defaultFields()[name]
	_, inQueue := r.queueFields(&fairQueue{})[name]
	switch meant := nearMiss(name, slices.Sorted(maps.Keys(here))); {
	case successors[name] != "":
		return "it is Hadoop 1's, and " + likewise + "write <" + successors[name] + ">"
	case slices.Contains(impalas, name):
		return "it is for Impala, which reads the file itself"
	case atTop || name == "queuePlacementPolicy":
		return likewise + "move it directly inside <allocations>"
	case inQueue:
		return likewise + "move it inside a <queue>"
	case meant != "":
		return likewise + "did you mean <" + meant + ">?"
	case strings.EqualFold(name, "property"):
		return likewise + "move it to yarn-site.xml"
	}
	return likewise + "remove it"
}
