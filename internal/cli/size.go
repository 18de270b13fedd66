package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var sizeSyntax = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b|i)?)?$`)

var mibPerUnit = map[string]float64{"k": 1.0 / 1024, "": 1, "m": 1, "g": 1 << 10, "t": 1 << 20}

// parseMemory reads a size such as 512m, 2g or 1.5GiB, rounding up to whole MiB. Units are powers
// of 1024 however they are spelt, as for a JVM; a bare number is MiB, as in YARN's settings.
func parseMemory(text string) (mib int64, err error) {
	parts := sizeSyntax.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, fmt.Errorf("%.40q is not an amount of memory; write one such as 512m or 2g", text)
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	amount := math.Ceil(number * mibPerUnit[parts[2]])
	if err != nil || amount < 1 || amount > math.MaxInt32 {
		return 0, fmt.Errorf("%.40q is out of range for memory; write more than 0 and less than 2048t", text)
	}
	return int64(amount), nil
}
