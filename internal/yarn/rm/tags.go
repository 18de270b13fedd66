package rm

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/model"
)

const tagPrefix = "bobbin."

// readTags gives a submission its tags, and what bobbin's own among them ask for.
func (s *Server) readTags(sub *model.Submission, given []string) error {
	if len(given) > s.config.MaxTags {
		return fmt.Errorf("the application has %d tags, and the limit is %d; use fewer, or raise yarn.resourcemanager.application.max-tags", len(given), s.config.MaxTags)
	}
	for _, tag := range given {
		switch lower := strings.ToLower(tag); {
		case len(tag) > s.config.MaxTagLength:
			return fmt.Errorf("the tag %.40q is longer than %d characters; shorten it, or raise yarn.resourcemanager.application.max-tag.length", tag, s.config.MaxTagLength)
		case strings.ContainsFunc(tag, func(r rune) bool { return r < ' ' || r > '~' }):
			return fmt.Errorf("the tag %q may hold only printable ASCII characters", tag)
		case strings.HasPrefix(strings.TrimSpace(lower), tagPrefix):
			if err := obeyTag(sub, tag); err != nil {
				return fmt.Errorf("the tag %q: %w", tag, err)
			}
			fallthrough
		default:
			sub.Tags = append(sub.Tags, lower)
		}
	}
	slices.Sort(sub.Tags)
	sub.Tags = slices.Compact(sub.Tags)
	return nil
}

func obeyTag(sub *model.Submission, tag string) error {
	name, value, _ := strings.Cut(tag, "=")
	name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
	switch {
	case name == model.CPUTag && value != "":
		cpu, err := model.ParseCores(value)
		if err == nil && sub.WorkerCPU != 0 && sub.WorkerCPU != cpu {
			return fmt.Errorf("another %s tag says otherwise; keep one", model.CPUTag)
		}
		sub.WorkerCPU = cpu
		return err
	case name == model.LabelsTag && value != "":
		if sub.Labels != "" && !strings.EqualFold(sub.Labels, value) {
			return fmt.Errorf("the application already has the label expression %.80q; keep one", sub.Labels)
		}
		sub.Labels = value
		return nil
	}
	return fmt.Errorf("tags that start with %q are bobbin's, and it has no such one; write %s", tagPrefix, respell(name, value))
}

// respell guesses which tag was meant, by the letters that its name shares with each.
func respell(name, value string) string {
	likeness := func(known string) (shared int) {
		for _, letter := range strings.TrimPrefix(name, tagPrefix) {
			if strings.ContainsRune(strings.TrimPrefix(known, tagPrefix), letter) {
				shared++
			} else {
				shared--
			}
		}
		return shared
	}
	cpu, labels := model.CPUTag+"=0.25", model.LabelsTag+"=|spot|od"
	if value != "" {
		cpu, labels = model.CPUTag+"="+value, model.LabelsTag+"="+value
	}
	switch {
	case likeness(model.CPUTag) > 0:
		return cpu
	case likeness(model.LabelsTag) > 0:
		return labels
	}
	return model.CPUTag + "=CORES or " + model.LabelsTag + "=EXPRESSION"
}
