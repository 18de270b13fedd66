package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

const (
	typesKey = "yarn.resource-types"
	// maxAmount stands for "no limit" too. It can be summed over every node without overflow.
	maxAmount = 1 << 44
)

var (
	resourceName = regexp.MustCompile(`^(?:[[:alnum:]](?:[[:alnum:].-]*[[:alnum:]])?/)?[[:alpha:]][\w.-]*$`)
	quantity     = regexp.MustCompile(`^(\d+)(?:\.(\d{0,3})0*)?\s*([[:alpha:]]*)$`)
)

func knownUnit(unit string) bool {
	_, err := res.Convert(0, unit, "")
	return err == nil
}

const unitNames = "k, M, G, T, P, Ki, Mi, Gi, Ti, Pi, m, u, n or p"

// resourceTypes reads the site's own resources.
func resourceTypes(c *conf.Config) res.Types {
	var types res.Types
	for _, name := range c.Strings(typesKey) {
		unitKey, kindKey := typesKey+"."+name+".units", typesKey+"."+name+".type"
		unit := c.String(unitKey, "")
		if kind := c.String(kindKey, ""); kind != "" && !strings.EqualFold(kind, "COUNTABLE") {
			c.Problem(kindKey, "%.40q is not a kind of resource; write COUNTABLE, or remove the key", kind)
		}
		switch slot, known := slotOf(types, name); {
		case known && slot < res.FirstCustom:
			if unit != "" && (slot == res.CPU || unit != "Mi") {
				c.Problem(unitKey, "the unit of %s cannot be changed; remove the key", name)
			}
		case known:
			c.Problem(typesKey, "%s is listed twice; remove one", name)
		case !resourceName.MatchString(name):
			c.Problem(typesKey, "%.100q cannot name a resource; write one such as licence or yarn.io/gpu, with commas between", name)
		case len(types) == res.Slots-res.FirstCustom:
			c.Problem(typesKey, "there may be %d resource types besides memory and CPU; remove some", len(types))
		default:
			if !knownUnit(unit) {
				c.Problem(unitKey, "%.40q is not a unit; write %s, or remove the key", unit, unitNames)
				unit = ""
			}
			types = append(types, res.Type{Name: name, Unit: unit})
		}
	}
	return types
}

// slotOf returns the slot of any resource, by the name that YARN's files give it.
func slotOf(types res.Types, name string) (slot int, known bool) {
	switch strings.ToLower(name) {
	case "memory", "memory-mb":
		return res.Memory, true
	case "vcores":
		return res.CPU, true
	}
	return types.Slot(name)
}

// resourceNames lists every resource, in the order of the slots.
func resourceNames(types res.Types) []string {
	names := []string{res.Memory: "memory-mb", res.CPU: "vcores"}
	for _, t := range types {
		names = append(names, t.Name)
	}
	return names
}

// parseQuantity reads a number, with or without one of YARN's units, as an amount of a slot, rounded down.
// Its error completes the sentence `"VALUE" is`.
func parseQuantity(text string, types res.Types, slot int) (int64, error) {
	if text == "9223372036854775807" { // Java's Long.MAX_VALUE, with which sites say "no limit"
		return maxAmount, nil
	}
	written, kept := "", "m" // the unit of a bare number, and the slot's
	switch {
	case slot == res.Memory:
		written, kept = "Mi", "Mi"
	case slot >= res.FirstCustom:
		written = types[slot-res.FirstCustom].Unit
		kept = written
	}
	parts := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || !knownUnit(parts[3]) {
		return 0, errors.New("not an amount; write a number that is not negative, alone or followed by " + unitNames)
	}
	thousandths, err := strconv.ParseInt(parts[1]+(parts[2] + "000")[:3], 10, 64)
	var converted int64
	if err == nil {
		converted, err = res.Convert(thousandths, cmp.Or(parts[3], written), kept)
	}
	switch {
	case err != nil || converted/1000 > maxAmount:
		return 0, fmt.Errorf("too large; write less than %d%s", int64(maxAmount), kept)
	case converted < 1000 && thousandths > 0:
		return 0, fmt.Errorf("less than 1%s; write more, and mind that m is a thousandth and M a million", kept)
	}
	return converted / 1000, nil
}

// amount reads a key that holds a quantity.
func amount(c *conf.Config, key string, types res.Types, slot int, def int64) int64 {
	text := c.Resolved(key, "")
	if text == "" {
		return def
	}
	n, err := parseQuantity(text, types, slot)
	if err != nil {
		c.Problem(key, "%.100q is %v", text, err)
		return def
	}
	return n
}

// readAllocations fills in the sizes that a container may have. A key of resource-types.xml outranks the scheduler's.
func readAllocations(c *conf.Config, cluster *model.Config) {
	floor := 1
	if cluster.Dialect == model.FairFile {
		floor = 0 // it rounds to an increment of its own
	}
	scheduler := func(bound string, memory, cores, least int) res.Vector {
		key := "yarn.scheduler." + bound + "-allocation-"
		return res.Of(int64(atLeast(c, key+"mb", memory, least)), int64(atLeast(c, key+"vcores", cores, least)))
	}
	least, most := scheduler("minimum", 1024, 1, floor), scheduler("maximum", 8192, 4, 1)
	var step res.Vector
	if cluster.Dialect == model.FairFile {
		step = scheduler("increment", 1024, 1, 1)
	}
	for slot, name := range resourceNames(cluster.Resources) {
		key := func(bound string) string {
			own := typesKey + "." + name + "." + bound + "-allocation"
			if c.Has(own) || slot >= res.FirstCustom {
				return own
			}
			return "yarn.scheduler." + bound + "-allocation-" + strings.TrimPrefix(name, "memory-")
		}
		read := func(bound string, def int64) int64 {
			return amount(c, typesKey+"."+name+"."+bound+"-allocation", cluster.Resources, slot, def)
		}
		if slot >= res.FirstCustom {
			most[slot] = maxAmount
		}
		least[slot], most[slot] = read("minimum", least[slot]), read("maximum", most[slot])
		if cluster.Dialect == model.FairFile {
			step[slot] = read("increment", step[slot])
		} else {
			step[slot] = least[slot]
		}
		if scale := wholeUnit(slot); least[slot] > most[slot] {
			c.Problem(blame(c, key("maximum"), key("minimum")), "the minimum allocation, %d, is above the maximum, %d; lower %s or raise %s",
				least[slot]/scale, most[slot]/scale, key("minimum"), key("maximum"))
		}
	}
	least[res.Memory] = max(least[res.Memory], 1) // a container of no size would fit without end
	cluster.MinAllocation, cluster.MaxAllocation, cluster.Increment = least, most, step
}

// wholeUnit is how much of a slot the files call 1.
func wholeUnit(slot int) int64 {
	if slot == res.CPU {
		return res.Core
	}
	return 1
}

// nodeResources reads what a node offers. A key of node-resources.xml outranks the older one.
func nodeResources(c *conf.Config, types res.Types) res.Vector {
	const prefix = nmPrefix + "resource-type."
	size := res.Of(nodeSize(c, "memory-mb", 8192), nodeSize(c, "cpu-vcores", 8))
	for _, key := range c.Keys(prefix) {
		name := strings.TrimPrefix(key, prefix)
		slot, known := slotOf(types, name)
		if !known {
			c.Problem(key, "%s is not a resource type; add it to %s in resource-types.xml, here and on the ResourceManager", name, typesKey)
			continue
		}
		if size[slot] = amount(c, key, types, slot, size[slot]); size[slot] == 0 && slot < res.FirstCustom {
			c.Problem(key, "0 leaves no room for a container; write 1 or more")
		}
	}
	return size
}
