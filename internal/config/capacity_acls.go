package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/queues"
)

func (r *queueReader) readACLs(q *queue) {
	def := " "
	if q.parent == nil {
		def = "*"
	}
	read := func(setting string) model.ACL {
		key := r.key(q, setting)
		text := r.c.Untrimmed(key, def)
		if strings.HasPrefix(strings.TrimLeft(text, "\r\t"), "\n") && strings.Trim(text, "\r\n\t *") != "" {
			r.warn(key, "the value begins with a line end, and all that follows its first space counts as groups; write it on one line")
		}
		return queues.ParseACL(text)
	}
	q.ACLs.Submit, q.ACLs.Administer = read("acl_submit_applications"), read("acl_administer_queue")
}

func (r *queueReader) readPriorityACLs(q *queue) []model.PriorityACL {
	key := r.key(q, "acl_application_max_priority")
	acls, err := parsePriorityACLs(r.c.Resolved(key, "*"))
	if err != nil {
		r.c.Problem(key, "%v; write one or more of [user=ann,bob group=ops max_priority=5 default_priority=2], or *", err)
	}
	return acls
}

// parsePriorityACLs returns none for *, which leaves every priority to everyone.
func parsePriorityACLs(text string) (acls []model.PriorityACL, err error) {
	for text != "" && text != "*" {
		entry, rest, closed := strings.Cut(text, "]")
		entry, opened := strings.CutPrefix(entry, "[")
		if !opened || !closed {
			return nil, fmt.Errorf("%.100q is not in brackets", text)
		}
		acl, err := parsePriorityACL(entry)
		if err != nil {
			return nil, err
		}
		acls, text = append(acls, acl), strings.TrimLeft(rest, ", \t\r\n")
	}
	slices.SortStableFunc(acls, func(a, b model.PriorityACL) int { return cmp.Compare(a.Max, b.Max) })
	return acls, nil
}

func parsePriorityACL(entry string) (acl model.PriorityACL, err error) {
	fields := map[string]string{"user": "", "group": "", "max_priority": "", "default_priority": "0"}
	for field := range strings.FieldsSeq(entry) {
		name, value, _ := strings.Cut(field, "=")
		if _, known := fields[strings.ToLower(name)]; !known {
			return acl, fmt.Errorf("%.100q is not known", name)
		}
		fields[strings.ToLower(name)] = value
	}
	most, badMost := strconv.ParseInt(fields["max_priority"], 10, 32)
	usual, badUsual := strconv.ParseInt(fields["default_priority"], 10, 32)
	if errors.Join(badMost, badUsual) != nil {
		return acl, fmt.Errorf("[%.100s] needs whole numbers as its priorities", entry)
	}
	return model.PriorityACL{Who: queues.ParseACL(fields["user"] + " " + fields["group"]), Max: int32(most), Default: int32(min(usual, most))}, nil
}
