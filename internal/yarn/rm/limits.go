package rm

import (
	"fmt"
	"strings"
)

// Limits on what one call can make the ResourceManager keep.
const (
	maxSubmissionBytes = 16 << 20
	maxNameBytes       = 255 // of a user, host or rack
	maxURLBytes        = 4 << 10
	maxTitleBytes      = 4 << 10 // an application's name, which is sometimes a whole query
	maxTypeBytes       = 20      // as in YARN
	maxDiagnostics     = 64 << 10
	maxNodeContainers  = 100_000
	maxMasterRows      = 10_000
	maxACLBytes        = 64 << 10
	maxNodesPerCall    = 100_000 // of an administrator
	maxHostAttributes  = 100
	// Far beyond any machine, and small enough that the sum over all nodes and asks cannot overflow.
	maxNodeMemoryMiB = 1 << 30
	maxNodeVCores    = 1 << 20
)

var errTooManyNodes = fmt.Errorf("the call names more than %d nodes; split it", maxNodesPerCall)

func isHost(name string) bool {
	const characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:"
	return name != "" && len(name) <= maxNameBytes && strings.Trim(name, characters) == ""
}

// clip keeps the two ends of a text that is too long: a failure's first line says what, and its last says why.
func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	const gap = " [...] "
	half := (most - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
