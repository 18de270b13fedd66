package rm

import (
	"context"
	"sync"

	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/session"
	"bobbin/internal/yarn/convert"
)

// master is the AM of a live attempt.
type master struct {
	attempt    model.AttemptID
	user       string
	logContext []byte
	submission []byte

	abandonLaunch context.CancelFunc // used only on the engine's loop

	// mu is held for the whole of a call, so an attempt has one command in flight. The engine's loop never takes it.
	mu                          sync.Mutex
	session                     session.Master
	containerSigner, nodeSigner signer
}

// masters is the live attempts: those whose tokens are valid.
type masters struct {
	mu   sync.RWMutex
	byID map[model.AttemptID]*master
}

func (t *masters) get(id model.AttemptID) *master {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.byID[id]
}

func (t *masters) open(id model.AttemptID, sub *model.Submission) {
	const logContextField = 14
	logContext, _ := bytesField(sub.Context, logContextField) // it was read whole when it was submitted
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byID[id] = &master{attempt: id, user: sub.User, logContext: logContext, submission: sub.Context}
}

func (t *masters) close(id model.AttemptID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m := t.byID[id]; m != nil && m.abandonLaunch != nil {
		m.abandonLaunch()
	}
	delete(t.byID, id)
}

func (s *Server) authenticateMaster(identifier []byte) (password []byte, user string, identity any, err error) {
	id, err := token.ParseMasterID(identifier)
	if err != nil {
		return nil, "", nil, err
	}
	if s.masters.get(id.Attempt) == nil {
		return nil, "", nil, convert.Throw(convert.InvalidToken, "The AMRM token is for %s, which has ended or is not known to this ResourceManager.", id.Attempt)
	}
	ring := s.keys.Load()[model.MasterKey]
	for _, key := range []model.Key{ring.Current, ring.Newest()} {
		if key.ID == id.KeyID {
			return token.Password(key, identifier), id.Attempt.String(), id, nil
		}
	}
	return nil, "", nil, convert.Throw(convert.InvalidToken, "The AMRM token of %s was signed with key %d, which is not in use.", id.Attempt, id.KeyID)
}
