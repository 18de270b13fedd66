// Package model holds the plain values that cross the core's boundary: IDs, commands, effects,
// records and configuration. It owns no state. A value is not changed once it has been handed over.
package model

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// AppID names an application. Cluster is the start time, in ms, of the ResourceManager that minted it.
type AppID struct {
	Cluster int64
	Seq     int32
}

// AttemptID names one run of an application's AM. N counts from 1.
type AttemptID struct {
	App AppID
	N   int32
}

// ContainerID names a container. The bits of Seq from EpochShift up hold the ResourceManager's epoch.
type ContainerID struct {
	Attempt AttemptID
	Seq     int64
}

// EpochShift is where the epoch starts in a container's number.
const EpochShift = 40

// NodeID is the address at which a node takes container requests.
type NodeID struct {
	Host string
	Port int32
}

func (a AppID) String() string { return fmt.Sprintf("application_%d_%04d", a.Cluster, a.Seq) }

func (a AttemptID) String() string {
	return fmt.Sprintf("appattempt_%d_%04d_%06d", a.App.Cluster, a.App.Seq, a.N)
}

func (c ContainerID) String() string {
	epoch := ""
	if e := c.Seq >> EpochShift; e != 0 {
		epoch = fmt.Sprintf("e%02d_", e)
	}
	app := c.Attempt.App
	return fmt.Sprintf("container_%s%d_%04d_%02d_%06d", epoch, app.Cluster, app.Seq, c.Attempt.N, c.Seq&(1<<EpochShift-1))
}

func (n NodeID) String() string { return n.Host + ":" + strconv.Itoa(int(n.Port)) }

// Compare orders applications by age.
func (a AppID) Compare(b AppID) int {
	if a.Cluster != b.Cluster {
		return cmp.Compare(a.Cluster, b.Cluster)
	}
	return cmp.Compare(a.Seq, b.Seq)
}

// Compare orders containers by application, attempt and number.
func (c ContainerID) Compare(d ContainerID) int {
	switch {
	case c.Attempt.App != d.Attempt.App:
		return c.Attempt.App.Compare(d.Attempt.App)
	case c.Attempt.N != d.Attempt.N:
		return cmp.Compare(c.Attempt.N, d.Attempt.N)
	}
	return cmp.Compare(c.Seq, d.Seq)
}

// ParseAppID reads the form that AppID.String writes.
func ParseAppID(text string) (AppID, error) {
	n, ok := numbers(text, "application_", 63, 31)
	if !ok {
		return AppID{}, fmt.Errorf("%.80q is not an application ID, which looks like application_1767225600000_0042", text)
	}
	return AppID{n[0], int32(n[1])}, nil
}

// ParseContainerID reads the form that ContainerID.String writes.
func ParseContainerID(text string) (ContainerID, error) {
	n, ok := numbers(text, "container_e", 63-EpochShift, 63, 31, 31, EpochShift)
	if !ok {
		n, ok = numbers(text, "container_", 63, 31, 31, EpochShift)
		n = append([]int64{0}, n...)
	}
	if !ok {
		return ContainerID{}, fmt.Errorf("%.80q is not a container ID, which looks like container_1767225600000_0042_01_000007", text)
	}
	return ContainerID{AttemptID{AppID{n[1], int32(n[2])}, int32(n[3])}, n[0]<<EpochShift | n[4]}, nil
}

// ParseNodeID reads host:port.
func ParseNodeID(text string) (NodeID, error) {
	colon := strings.LastIndexByte(text, ':')
	port, err := strconv.ParseUint(text[colon+1:], 10, 16)
	if colon < 1 || err != nil {
		return NodeID{}, fmt.Errorf("%.80q is not a node ID, which looks like worker7:8041", text)
	}
	return NodeID{text[:colon], int32(port)}, nil
}

// numbers reads a prefix and then unsigned numbers of the given widths, joined by underscores.
func numbers(text, prefix string, bits ...int) ([]int64, bool) {
	rest, ok := strings.CutPrefix(text, prefix)
	parts := strings.SplitN(rest, "_", len(bits))
	if !ok || len(parts) != len(bits) {
		return nil, false
	}
	values := make([]int64, len(bits))
	for i, part := range parts {
		value, err := strconv.ParseUint(part, 10, bits[i])
		if err != nil {
			return nil, false
		}
		values[i] = int64(value)
	}
	return values, true
}
