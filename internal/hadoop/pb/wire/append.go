package wire

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

func appendTag(b []byte, field int32, kind protowire.Type) []byte {
	return binary.AppendUvarint(b, uint64(field)<<3|uint64(kind))
}

// AppendInt appends an int32, int64, uint32 or enum field.
func AppendInt(b []byte, field int32, v int64) []byte {
	return binary.AppendUvarint(appendTag(b, field, protowire.VarintType), uint64(v))
}

// AppendBool appends a bool field.
func AppendBool(b []byte, field int32, v bool) []byte {
	return AppendInt(b, field, int64(protowire.EncodeBool(v)))
}

// AppendFloat appends a float field.
func AppendFloat(b []byte, field int32, v float32) []byte {
	return binary.LittleEndian.AppendUint32(appendTag(b, field, protowire.Fixed32Type), math.Float32bits(v))
}

// AppendBytes appends a bytes field, or a nested message that is already encoded.
func AppendBytes(b []byte, field int32, v []byte) []byte {
	return append(binary.AppendUvarint(appendTag(b, field, protowire.BytesType), uint64(len(v))), v...)
}

// AppendString appends a string field.
func AppendString(b []byte, field int32, v string) []byte {
	return append(binary.AppendUvarint(appendTag(b, field, protowire.BytesType), uint64(len(v))), v...)
}

// Open starts a nested message. Append its fields, then pass the mark to Close.
func Open(b []byte, field int32) (_ []byte, mark int) {
	return OpenDelimited(appendTag(b, field, protowire.BytesType))
}

// OpenDelimited is Open for a message that has a length but no tag, as the parts of an RPC frame do.
func OpenDelimited(b []byte) (_ []byte, mark int) { return append(b, 0), len(b) + 1 }

// Close ends the message that starts at mark. Its length is written in as few bytes as possible,
// as signed identifiers require, so a message of 128 bytes or more is moved to make room:
// slices of it that were taken before Close are stale.
func Close(b []byte, mark int) []byte {
	size := len(b) - mark
	if size < 0x80 {
		b[mark-1] = byte(size)
		return b
	}
	var length [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(length[:], uint64(size))
	b = append(b, length[1:n]...)
	copy(b[mark+n-1:], b[mark:mark+size])
	copy(b[mark-1:], length[:n])
	return b
}
