package node

import (
	"fmt"
	"slices"
	"strings"

	"bobbin/internal/model"
	"bobbin/internal/node/logs"
	"bobbin/internal/node/run"
)

// describeFailure keeps the phrases of YARN's diagnostics that people and tools search for.
func (n *Node) describeFailure(id model.ContainerID, code int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Container exited with a non-zero exit code %d.\nContainer id: %v\nExit code: %d\n", code, id, code)
	if code == 128+9 || code == 128+15 {
		text.WriteString("Killed by external signal\n")
	}
	limit := n.config.Launch.TailBytes
	for _, name := range n.errorLogs(id) {
		if tail, err := n.logs.Tail(id, name, int64(limit)); err == nil && len(tail) > 0 {
			fmt.Fprintf(&text, "Last %d bytes of %s :\n%s\n", limit, name, tail)
		}
	}
	return text.String()
}

// errorLogs names the script's errors and the command's. Distributed shell calls the latter AppMaster.stderr.
func (n *Node) errorLogs(id model.ContainerID) []string {
	files, _ := n.logs.List(id) // a container may have removed its own logs
	if !slices.ContainsFunc(files, func(f logs.File) bool { return f.Name == "stderr" }) {
		for _, file := range files {
			if strings.Contains(strings.ToLower(file.Name), "stderr") {
				return []string{run.PrelaunchErr, file.Name}
			}
		}
	}
	return []string{run.PrelaunchErr, "stderr"}
}

// clip makes text valid UTF-8 of at most limit bytes. It cuts the middle: the verdict stands
// first, and a program's last words stand last.
func clip(text string, limit int) string {
	const gap = "\n[...]\n"
	text = strings.ToValidUTF8(text, "?")
	switch half := (limit - len(gap)) / 2; {
	case len(text) <= limit:
		return text
	case half <= 0:
		return strings.ToValidUTF8(text[:limit], "")
	default:
		return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
	}
}
