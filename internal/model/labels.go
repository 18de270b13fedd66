package model

import (
	"fmt"
	"slices"
	"strings"
)

// Limits on labels.
const (
	MaxLabels        = 1000
	MaxLabelChoices  = 8
	maxLabelLength   = 255
	defaultPartition = "<DEFAULT_PARTITION>"
)

// PartitionName spells a label for people, as YARN does.
func PartitionName(label string) string {
	if label == "" {
		return defaultPartition
	}
	return label
}

// CheckLabel refuses a name that YARN would.
func CheckLabel(name string) error {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if name == "" || len(name) > maxLabelLength || strings.Trim(name, alphanumeric+"-_") != "" || !strings.Contains(alphanumeric, name[:1]) {
		return fmt.Errorf("%.40q is not a label; use up to %d letters, digits, - and _, starting with a letter or digit", name, maxLabelLength)
	}
	return nil
}

// ParseLabels reads a label expression: partitions in order of preference, joined by || or |, in which an empty
// name is the default partition. So "||spot||od" and "|spot|od" both mean the default, else spot, else od.
func ParseLabels(expression string) ([]string, error) {
	parts := strings.SplitN(strings.ReplaceAll(expression, "||", "|"), "|", MaxLabelChoices+1)
	if len(parts) > MaxLabelChoices {
		return nil, fmt.Errorf("the label expression %.80q has more than %d choices; name fewer", expression, MaxLabelChoices)
	}
	var labels []string
	for _, name := range parts {
		if name = strings.TrimSpace(name); name == defaultPartition {
			name = ""
		}
		if name != "" {
			if err := CheckLabel(name); err != nil {
				return nil, fmt.Errorf("in the label expression %.80q: %w; an expression looks like gpu, or |spot|od", expression, err)
			}
		}
		if !slices.Contains(labels, name) {
			labels = append(labels, name)
		}
	}
	return labels, nil
}
