// Package store says what the engine needs of the place where records are kept. Its subpackages are such places.
package store

import (
	"context"
	"errors"

	"bobbin/internal/model"
)

// ErrDeposed means that another ResourceManager has taken over, and this one must do nothing more.
var ErrDeposed = errors.New("another ResourceManager has taken over the store")

// Term is one ResourceManager's time as the only writer.
type Term interface {
	// Epoch is higher than that of every earlier term, and was stored before this one began.
	Epoch() int64
	// Load returns the records that earlier terms left.
	Load(ctx context.Context) ([]model.Record, error)
	// Write stores records in order. If it fails, any prefix of them may have been stored, and the term is over.
	Write(ctx context.Context, records []model.Record) error
	// Held reports whether the term is certainly not over. It is called before every reply, so it must be cheap.
	Held() bool
}
