package res

// FirstCustom is the first slot for a site's own resource types.
const FirstCustom = CPU + 1

// Types names a site's own resources: entry i is in slot FirstCustom+i.
type Types []Type

// Type is one of a site's own resources, as resource-types.xml declares it.
type Type struct {
	Name string
	Unit string // as YARN spells it, such as Mi or G; amounts in its slot count these
}

// Slot returns the slot of a site's own resource.
func (t Types) Slot(name string) (slot int, known bool) {
	for i := range t {
		if t[i].Name == name {
			return FirstCustom + i, true
		}
	}
	return 0, false
}
