package wire

import (
	"math"

	"bobbin/internal/model"
	"bobbin/internal/res"
)

// AppendAppID appends an ApplicationIdProto field.
func AppendAppID(b []byte, field int32, id model.AppID) []byte {
	b, mark := Open(b, field)
	b = AppendInt(b, 1, int64(id.Seq))
	b = AppendInt(b, 2, id.Cluster)
	return Close(b, mark)
}

// AppendAttemptID appends an ApplicationAttemptIdProto field.
func AppendAttemptID(b []byte, field int32, id model.AttemptID) []byte {
	b, mark := Open(b, field)
	b = AppendAppID(b, 1, id.App)
	b = AppendInt(b, 2, int64(id.N))
	return Close(b, mark)
}

// AppendContainerID appends a ContainerIdProto field.
func AppendContainerID(b []byte, field int32, id model.ContainerID) []byte {
	b, mark := Open(b, field)
	b = AppendAttemptID(b, 2, id.Attempt)
	b = AppendInt(b, 3, id.Seq)
	return Close(b, mark)
}

// AppendNodeID appends a NodeIdProto field.
func AppendNodeID(b []byte, field int32, id model.NodeID) []byte {
	b, mark := Open(b, field)
	b = AppendString(b, 1, id.Host)
	b = AppendInt(b, 2, int64(id.Port))
	return Close(b, mark)
}

// AppendResource appends a ResourceProto field, with CPU rounded up to whole vcores. Of the
// site's own types it names those of which there is some.
func AppendResource(b []byte, field int32, v *res.Vector, types ...res.Type) []byte {
	b, mark := Open(b, field)
	b = AppendInt(b, 1, v[res.Memory])
	b = AppendInt(b, 2, int64(VCores(v)))
	for i, t := range types {
		if amount := v[res.FirstCustom+i]; amount != 0 {
			var entry int
			b, entry = Open(b, 3)
			b = Close(AppendString(AppendInt(AppendString(b, 1, t.Name), 2, amount), 3, t.Unit), entry)
		}
	}
	return Close(b, mark)
}

// VCores returns v's CPU as YARN's 32-bit field holds it.
func VCores(v *res.Vector) int32 { return int32(min(max(v.VCores(), math.MinInt32), math.MaxInt32)) }

// AppID reads an ApplicationIdProto.
func AppID(message []byte) (id model.AppID, err error) {
	r := Read(message)
	for r.Next() {
		switch r.Field() {
		case 1:
			id.Seq = int32(r.Int())
		case 2:
			id.Cluster = r.Int()
		}
	}
	return id, r.Err()
}

// AttemptID reads an ApplicationAttemptIdProto.
func AttemptID(message []byte) (id model.AttemptID, err error) {
	r := Read(message)
	for r.Next() {
		switch r.Field() {
		case 1:
			id.App, err = AppID(r.Bytes())
			r.Check(err)
		case 2:
			id.N = int32(r.Int())
		}
	}
	return id, r.Err()
}

// ContainerID reads a ContainerIdProto.
func ContainerID(message []byte) (id model.ContainerID, err error) {
	r := Read(message)
	for r.Next() {
		switch r.Field() {
		case 2:
			id.Attempt, err = AttemptID(r.Bytes())
			r.Check(err)
		case 3:
			id.Seq = r.Int()
		}
	}
	return id, r.Err()
}
