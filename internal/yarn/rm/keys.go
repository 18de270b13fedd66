package rm

import (
	"context"
	"math/rand/v2"
	"time"

	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
)

// makeFirstKeys gives the core whichever keys it did not restore. It can fail only if the engine
// has stopped, which Run then reports.
func (s *Server) makeFirstKeys(ctx context.Context) {
	_, _ = s.engine.Do(ctx, &model.Tick{}) // restored keys arrive with the first turn
	for purpose, ring := range s.keys.Load() {
		if ring.Current.Secret == nil {
			_, _ = s.engine.Do(ctx, &model.RollKey{Purpose: model.KeyPurpose(purpose), Key: token.NewKey(int32(rand.Uint32()))})
		}
	}
}

func (s *Server) rollKeys(ctx context.Context, purpose model.KeyPurpose) {
	every(ctx, s.config.KeyRollEvery[purpose], func() {
		key := token.NewKey(s.keys.Load()[purpose].Newest().ID + 1)
		if _, err := s.engine.Do(ctx, &model.RollKey{Purpose: purpose, Key: key}); err == nil {
			s.log.Info("rolling over a key", "tokens", purpose, "key", key.ID)
		}
	})
}

func every(ctx context.Context, interval time.Duration, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			work()
		case <-ctx.Done():
			return
		}
	}
}

// signer keeps the work of preparing a key, which costs more than one signature.
type signer struct {
	*token.Signer
	keyID int32
}

func (s *signer) use(key model.Key) {
	if s.Signer == nil || s.keyID != key.ID {
		s.Signer, s.keyID = token.NewSigner(key), key.ID
	}
}
