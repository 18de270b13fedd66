//go:build !linux

package run

// Only Linux has a limit to spare for a mark. Elsewhere a tree is known by its session and descent.

func markCommand(uint64) string { return "" }

func markOf(int) uint64 { return 0 }
