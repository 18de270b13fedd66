package rm

import (
	"fmt"

	"bobbin/internal/hadoop/pb"
	"bobbin/internal/hadoop/pb/wire"
	"bobbin/internal/model"
	"bobbin/internal/session"
)

// heartbeat is a NodeHeartbeatRequestProto, read by hand: it is the commonest call by far, and
// generated messages would cost a dozen allocations for each container in it.
type heartbeat struct {
	session.Heartbeat
	host                  []byte // part of the request
	port, responseID      int32
	containerKey, nodeKey int32 // the IDs of the newest keys that the node has
	vitals                model.Vitals
	bobbin                bool // the node is not a stock one
}

func (h *heartbeat) read(request []byte) error {
	const status, containerKey, nodeKey = 1, 2, 3
	*h = heartbeat{Heartbeat: session.Heartbeat{Running: h.Running[:0], Ended: h.Ended[:0]}}
	r := wire.Read(request)
	for r.Next() {
		switch r.Field() {
		case status:
			r.Check(h.readStatus(r.Bytes()))
		case containerKey:
			r.Check(readKeyID(r.Bytes(), &h.containerKey))
		case nodeKey:
			r.Check(readKeyID(r.Bytes(), &h.nodeKey))
		}
	}
	return r.Err()
}

func readKeyID(message []byte, id *int32) error {
	const keyID = 1
	r := wire.Read(message)
	for r.Next() {
		if r.Field() == keyID {
			*id = int32(r.Int())
		}
	}
	return r.Err()
}

func (h *heartbeat) readStatus(message []byte) error {
	const nodeID, responseID, container, health, byContainers, byMachine, strain = 1, 2, 3, 4, 6, 7, 1000
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case nodeID:
			r.Check(h.readNodeID(r.Bytes()))
		case responseID:
			h.responseID = int32(r.Int())
		case container:
			r.Check(h.readContainer(r.Bytes()))
		case health:
			r.Check(h.readHealth(r.Bytes()))
		case byContainers:
			r.Check(readUtilization(r.Bytes(), &h.vitals.ByContainers))
		case byMachine:
			r.Check(readUtilization(r.Bytes(), &h.vitals.ByMachine))
		case strain:
			h.bobbin = true
			r.Check(h.readStrain(r.Bytes()))
		}
	}
	return r.Err()
}

func (h *heartbeat) readNodeID(message []byte) error {
	const host, port = 1, 2
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case host:
			h.host = r.Bytes()
		case port:
			h.port = int32(r.Int())
		}
	}
	return r.Err()
}

var errTooManyContainers = fmt.Errorf("it lists more than %d containers", maxNodeContainers)

func (h *heartbeat) readContainer(message []byte) (err error) {
	if len(h.Running)+len(h.Ended) == maxNodeContainers {
		return errTooManyContainers
	}
	exit, ended := model.Exit{Status: model.ExitNeverRan}, false
	var diagnostics []byte
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case statusID:
			exit.ID, err = wire.ContainerID(r.Bytes())
			r.Check(err)
		case statusState:
			ended = pb.ContainerStateProto(r.Int()) == pb.ContainerStateProto_C_COMPLETE
		case statusDiagnostics:
			diagnostics = r.Bytes()
		case statusExit:
			exit.Status = int32(r.Int())
		}
	}
	if ended {
		exit.Diagnostics = clip(string(diagnostics), maxDiagnostics)
		h.Ended = append(h.Ended, exit)
	} else {
		h.Running = append(h.Running, exit.ID)
	}
	return r.Err()
}

func (h *heartbeat) readHealth(message []byte) error {
	const healthy, report, checked = 1, 2, 3
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case healthy:
			h.Health.Sick = !r.Bool()
		case report:
			h.Health.Report = clip(string(r.Bytes()), maxTitleBytes)
		case checked:
			h.vitals.HealthChecked = model.Time(r.Int())
		}
	}
	return r.Err()
}

func readUtilization(message []byte, u *model.Utilization) error {
	const physical, virtual, cores = 1, 2, 3
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case physical:
			u.PhysicalMiB = int32(r.Int())
		case virtual:
			u.VirtualMiB = int32(r.Int())
		case cores:
			u.Cores = reading(r.Float())
		}
	}
	return r.Err()
}

func (h *heartbeat) readStrain(message []byte) error {
	const load, pressure = 1, 2
	r := wire.Read(message)
	for r.Next() {
		switch r.Field() {
		case load:
			h.vitals.Load = reading(r.Float())
		case pressure:
			h.vitals.Pressure = reading(r.Float())
		}
	}
	return r.Err()
}

// reading drops a measurement that cannot be true. JSON has no NaN or infinity.
func reading(f float32) float32 {
	if f >= 0 && f <= maxNodeVCores {
		return f
	}
	return 0
}
