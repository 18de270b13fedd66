// Package wire reads and writes protobuf fields by hand, without allocating, for the few messages
// that are handled thousands of times a second. Everything else should use package pb.
// It owns no state; a Reader belongs to one goroutine.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

var errMalformed = errors.New("malformed or truncated protobuf message")

// Reader walks the fields of one message. Fields that are not read are skipped.
//
//	r := wire.Read(message)
//	for r.Next() {
//		if r.Field() == 2 {
//			id = r.Int()
//		}
//	}
//	return id, r.Err()
type Reader struct {
	rest   []byte
	bytes  []byte // the value, if it is length-delimited
	number uint64 // the value otherwise
	err    error
	field  int32
	kind   protowire.Type
}

// Read returns a Reader that stands before the first field of message.
func Read(message []byte) Reader { return Reader{rest: message} }

// Next moves to the next field. It returns false at the end, and after an error.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	tag := r.varint()
	if field := tag >> 3; field == 0 || field > uint64(protowire.MaxValidNumber) {
		r.fail(errMalformed)
		return false
	}
	r.field, r.kind = int32(tag>>3), protowire.Type(tag&7)
	switch r.kind {
	case protowire.VarintType:
		r.number = r.varint()
	case protowire.BytesType:
		r.bytes = r.take(r.varint())
	case protowire.Fixed32Type:
		if b := r.take(4); b != nil {
			r.number = uint64(binary.LittleEndian.Uint32(b))
		}
	case protowire.Fixed64Type:
		r.take(8)
	default: // Hadoop has no groups
		r.fail(errMalformed)
	}
	return r.err == nil
}

// Field returns the number of the current field.
func (r *Reader) Field() int32 { return r.field }

// Int returns the current field as an int32, int64, uint32 or enum.
func (r *Reader) Int() int64 {
	if !r.is(protowire.VarintType) {
		return 0
	}
	return int64(r.number)
}

// Bool returns the current field as a bool.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Float returns the current field as a float.
func (r *Reader) Float() float32 {
	if !r.is(protowire.Fixed32Type) {
		return 0
	}
	return math.Float32frombits(uint32(r.number))
}

// Bytes returns the current field as a string, bytes or nested message. It is part of the input, not a copy.
func (r *Reader) Bytes() []byte {
	if !r.is(protowire.BytesType) {
		return nil
	}
	return r.bytes
}

// Err returns the first fault: a malformed message, or a field read as a type that it is not.
func (r *Reader) Err() error { return r.err }

// Check records err, if there is one, as the Reader's own. It carries up the fault of a nested message.
func (r *Reader) Check(err error) {
	if err != nil {
		r.fail(err)
	}
}

func (r *Reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

func (r *Reader) is(kind protowire.Type) bool {
	if r.kind != kind {
		r.wrongType()
		return false
	}
	return true
}

func (r *Reader) wrongType() {
	r.fail(fmt.Errorf("protobuf field %d has the wrong wire type, %d", r.field, r.kind))
}

func (r *Reader) varint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		v := r.rest[0]
		r.rest = r.rest[1:]
		return uint64(v)
	}
	v, n := protowire.ConsumeVarint(r.rest)
	if n < 0 {
		r.fail(errMalformed)
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

func (r *Reader) take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail(errMalformed)
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}
