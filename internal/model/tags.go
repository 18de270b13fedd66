package model

import (
	"fmt"
	"math"
	"strconv"

	"bobbin/internal/res"
)

// The tags with which an application asks for what YARN's protocol has no field for. Each is followed by = and a value.
const (
	CPUTag    = "bobbin.cpu"    // for ParseCores
	LabelsTag = "bobbin.labels" // for ParseLabels
)

// ParseCores reads a number of cores, and returns it in thousandths.
func ParseCores(text string) (int64, error) {
	const most = 1_000_000
	cores, err := strconv.ParseFloat(text, 64)
	thousandths := math.Round(cores * res.Core)
	if err != nil || !(thousandths >= 1 && cores <= most) || thousandths/res.Core != cores {
		return 0, fmt.Errorf("%.40q is not a number of vcores; write one from 0.001 to %d with at most three decimals, such as 2 or 0.25", text, most)
	}
	return int64(thousandths), nil
}
