package engine

import (
	"context"
	"fmt"

	"bobbin/internal/model"
	"bobbin/internal/store"
)

// write is the records of consecutive batches, which are stored together.
type write struct {
	records []model.Record
	batches int
}

// commit stores each write, and answers with how many batches it held.
func commit(ctx context.Context, term store.Term, writes <-chan write, stored chan<- int) error {
	for {
		select {
		case w := <-writes:
			if err := term.Write(ctx, w.records); err != nil && ctx.Err() == nil {
				return fmt.Errorf("store %d records: %w", len(w.records), err)
			} else if err == nil {
				stored <- w.batches
			}
		case <-ctx.Done():
			return nil
		}
	}
}
