package session

import "math"

// Verdict is what a request's response ID says about it.
type Verdict uint8

// The verdicts.
const (
	Fresh     Verdict = iota // it acknowledges the last reply
	Repeat                   // the last reply was lost, and must be sent again unchanged
	OutOfStep                // the peer must register again
)

// Exchange numbers the replies to one AM or node, and keeps the last. A retried call looks like any
// other on the wire, so without this a lost reply would lose the containers in it.
type Exchange struct {
	id    int32
	reply []byte
}

// Judge classifies a request.
func (e *Exchange) Judge(responseID int32) Verdict {
	switch {
	case responseID == e.id:
		return Fresh
	case successor(responseID) == e.id && e.reply != nil:
		return Repeat
	}
	return OutOfStep
}

// Expected is the response ID of a fresh request.
func (e *Exchange) Expected() int32 { return e.id }

// NextID is the response ID for the reply to a fresh request.
func (e *Exchange) NextID() int32 { return successor(e.id) }

// Replied keeps a copy of the reply to a fresh request.
func (e *Exchange) Replied(reply []byte) {
	const alwaysKept = 4 << 10
	if cap(e.reply) > max(alwaysKept, 8*len(reply)) {
		e.reply = nil // one burst must not be paid for ever
	}
	e.id, e.reply = e.NextID(), append(e.reply[:0], reply...)
}

// LastReply is valid until the next call to Replied.
func (e *Exchange) LastReply() []byte { return e.reply }

func successor(id int32) int32 { return (id + 1) & math.MaxInt32 }
