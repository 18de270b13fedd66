package res

import (
	"fmt"
	"math"
	"math/bits"
)

// units are YARN's, each as a fraction of one.
var units = map[string]struct{ over, under uint64 }{
	"p": {1, 1e12}, "n": {1, 1e9}, "u": {1, 1e6}, "m": {1, 1e3}, "": {1, 1},
	"k": {1e3, 1}, "M": {1e6, 1}, "G": {1e9, 1}, "T": {1e12, 1}, "P": {1e15, 1},
	"Ki": {1 << 10, 1}, "Mi": {1 << 20, 1}, "Gi": {1 << 30, 1}, "Ti": {1 << 40, 1}, "Pi": {1 << 50, 1},
}

// Convert restates an amount, which is not negative, in another of YARN's units. Like YARN, it rounds down.
func Convert(amount int64, from, to string) (int64, error) {
	if from == to {
		return amount, nil
	}
	for _, unit := range []string{from, to} {
		if _, known := units[unit]; !known {
			return 0, fmt.Errorf("%.20q is not a unit; use none, or one of p, n, u, m, k, M, G, T, P, Ki, Mi, Gi, Ti and Pi", unit)
		}
	}
	// The amount is multiplied by two factors and divided by two. Cancelling first keeps every step in 128 bits.
	a, b := units[from], units[to]
	up, down := cancel(a.over, b.over)
	up2, down2 := cancel(b.under, a.under)
	overflow, factor := bits.Mul64(up, up2)
	if high, low := bits.Mul64(uint64(amount), factor); amount == 0 || amount > 0 && overflow == 0 && high < down {
		if quotient, _ := bits.Div64(high, low, down); quotient/down2 <= math.MaxInt64 {
			return int64(quotient / down2), nil
		}
	}
	return 0, fmt.Errorf("%d%s is out of range when counted in %q", amount, from, to)
}

// cancel divides both numbers by their greatest common divisor.
func cancel(a, b uint64) (uint64, uint64) {
	x, y := a, b
	for y != 0 {
		x, y = y, x%y
	}
	return a / x, b / x
}
