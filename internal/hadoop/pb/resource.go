package pb

import (
	"cmp"
	"fmt"
	"strings"

	"bobbin/internal/res"
)

// YARN's names for the two resources that every cluster has.
const (
	MemoryResource = "memory-mb"
	CPUResource    = "vcores"
)

// maxCustomAmount is small enough that the sum over all nodes and asks cannot overflow.
const maxCustomAmount = 1 << 44

// Vector reads the amounts, in the units of the site's own types. As in Hadoop's ResourcePBImpl,
// the two plain fields count and their twins in the map do not. Any amount that cannot be read
// is left out of the vector, and named by the error.
func (x *ResourceProto) Vector(types res.Types) (v res.Vector, problem error) {
	v = res.Of(x.GetMemory(), int64(x.GetVirtualCores()))
	for _, entry := range x.GetResourceValueMap() {
		if name := entry.GetKey(); entry.GetValue() != 0 && name != MemoryResource && name != CPUResource {
			problem = cmp.Or(problem, entry.readInto(&v, types))
		}
	}
	return v, problem
}

func (x *ResourceInformationProto) readInto(v *res.Vector, types res.Types) (err error) {
	slot, known := types.Slot(x.GetKey())
	if !known {
		names := []string{MemoryResource, CPUResource}
		for _, t := range types {
			names = append(names, t.Name)
		}
		return fmt.Errorf("the cluster has no resource type %.80q; use only %s, or declare it in resource-types.xml", x.GetKey(), strings.Join(names, ", "))
	}
	amount, unit := x.GetValue(), types[slot-res.FirstCustom].Unit
	if x.Units != nil {
		if amount, err = res.Convert(amount, *x.Units, unit); err != nil {
			return fmt.Errorf("resource %s: %w", x.GetKey(), err)
		}
	}
	if amount < 0 || amount > maxCustomAmount {
		return fmt.Errorf("%d%s of the resource %s is not from 0 to %d; if it is meant, declare the type with a larger unit", amount, unit, x.GetKey(), maxCustomAmount)
	}
	v[slot] = amount
	return nil
}
