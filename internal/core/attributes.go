package core

import (
	"cmp"
	"maps"
	"slices"

	"bobbin/internal/model"
)

const maxHostAttributes = 256

func (c *Cluster) setAttributes(cmd *model.SetAttributes) error {
	next, known := map[string][]model.Attribute{}, c.fleet.hosts()
	maps.Copy(next, c.attributes)
	for _, host := range slices.Sorted(maps.Keys(cmd.Hosts)) {
		if cmd.KnownOnly && !known[host] {
			return model.Refuse(model.Rejected, "%s is an unknown node, so no attribute was changed.", host)
		}
		switch edited := edit(next[host], cmd.Hosts[host], cmd.Edit); {
		case len(edited) > maxHostAttributes:
			return model.Refuse(model.Rejected, "A host may have at most %d attributes, and %s would have %d.", maxHostAttributes, host, len(edited))
		case len(edited) == 0:
			delete(next, host)
		default:
			next[host] = edited
		}
	}
	if len(next) > maxNodes {
		return model.Refuse(model.Rejected, "At most %d hosts may have attributes. Remove some first.", maxNodes)
	}
	c.out.save(model.AttributesRecord{Hosts: next})
	c.useAttributes(next)
	return nil
}

// edit returns a new list, sorted by prefix and name, in which each of those is unique.
func edit(had, given []model.Attribute, how model.AttributeEdit) (result []model.Attribute) {
	if how != model.ReplaceAttributes {
		result = slices.Clone(had)
	}
	for _, attribute := range given {
		at, found := slices.BinarySearchFunc(result, attribute, func(a, b model.Attribute) int {
			return cmp.Or(cmp.Compare(a.Prefix, b.Prefix), cmp.Compare(a.Name, b.Name))
		})
		if found {
			result = slices.Delete(result, at, at+1)
		}
		if how != model.RemoveAttributes {
			result = slices.Insert(result, at, attribute)
		}
	}
	return result
}

func (c *Cluster) useAttributes(hosts map[string][]model.Attribute) {
	c.attributes = hosts
	c.out.send(model.AdminOwner, model.AttributesChanged{Hosts: hosts})
}
