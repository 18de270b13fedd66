// Package nm is the node's wire side: it serves ContainerManagementProtocol to AMs and the
// ResourceManager, and reports to the ResourceManager through ResourceTracker.
//
// A Guard owns the keys, which the Tracker's goroutine writes and every connection reads.
// Everything about containers belongs to package node.
package nm

import (
	"crypto/hmac"
	"maps"
	"sync"
	"time"

	"bobbin/internal/hadoop/token"
	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/yarn/convert"
)

// registrationWait is how long a check that has failed waits for a registration that is under way.
const registrationWait = 10 * time.Second

// Guard checks NM tokens and container tokens. It is safe for concurrent use.
type Guard struct {
	node model.NodeID

	mu                      sync.Mutex
	nodeKeys, containerKeys keyPair
	managerID               int64
	registering             chan struct{} // closed when the registration ends; nil if none is under way
	// attemptKeys keeps the key with which each attempt last started a container, so that an AM that
	// asks for nothing more can stop its containers however often the keys roll.
	attemptKeys map[model.AttemptID]model.Key
	spent       map[model.ContainerID]model.Time // tokens that have been used, until they expire
	pruneAt     int
}

// keyPair is the newest key that the ResourceManager has sent, and the one before it.
type keyPair struct{ current, previous model.Key }

func (p *keyPair) set(key model.Key) {
	if len(key.Secret) == 0 {
		return
	}
	if key.ID != p.current.ID {
		p.previous = p.current
	}
	p.current = key
}

func keyByID(id int32, keys ...model.Key) (model.Key, bool) {
	for _, key := range keys {
		if key.ID == id && len(key.Secret) > 0 {
			return key, true
		}
	}
	return model.Key{}, false
}

// NewGuard returns a Guard that accepts nothing until the node has registered.
func NewGuard(node model.NodeID) *Guard {
	return &Guard{
		node:        node,
		registering: make(chan struct{}),
		attemptKeys: map[model.AttemptID]model.Key{},
		spent:       map[model.ContainerID]model.Time{},
	}
}

func (g *Guard) beginRegistration() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.registering == nil {
		g.registering = make(chan struct{})
	}
}

func (g *Guard) endRegistration() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.registering != nil {
		close(g.registering)
		g.registering = nil
	}
}

func (g *Guard) setManager(id int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.managerID = id
}

// setKeys leaves a key as it is if the new one has no secret.
func (g *Guard) setKeys(node, container model.Key) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.nodeKeys.set(node)
	g.containerKeys.set(container)
}

func (g *Guard) currentKeys() (node, container model.Key) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.nodeKeys.current, g.containerKeys.current
}

func (g *Guard) forgetApp(app model.AppID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.attemptKeys, func(attempt model.AttemptID, _ model.Key) bool { return attempt.App == app })
}

// patiently runs a check under the lock. A ResourceManager may launch an AM before the node has read the
// answer to its registration, and a refused token is never tried again; so a failure waits for that answer.
func (g *Guard) patiently(check func() error) error {
	g.mu.Lock()
	err, registering := check(), g.registering
	g.mu.Unlock()
	if err == nil || registering == nil {
		return err
	}
	select {
	case <-registering:
	case <-time.After(registrationWait):
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return check()
}

// Authenticate is the RPC server's hook. The identity that it returns is a token.NodeID.
func (g *Guard) Authenticate(identifier []byte) (password []byte, user string, identity any, err error) {
	id, err := token.ParseNodeID(identifier)
	if err != nil {
		return nil, "", nil, convert.Throw(convert.InvalidToken, "this is not an NMToken: %v", err)
	}
	if id.Node != g.node {
		return nil, "", nil, convert.Throw(convert.InvalidToken, "the NMToken of %v is for the node %v, and this is %v", id.Attempt, id.Node, g.node)
	}
	err = g.patiently(func() error {
		key, ok := keyByID(id.KeyID, g.nodeKeys.current, g.nodeKeys.previous, g.attemptKeys[id.Attempt])
		if !ok {
			return convert.Throw(convert.InvalidToken, "the NMToken of %v is signed with key %d, which %v does not have", id.Attempt, id.KeyID, g.node)
		}
		password = token.Password(key, identifier)
		return nil
	})
	return password, id.Attempt.String(), id, err
}

// verify returns what a container token says, if a ResourceManager signed it and the caller may still start containers.
func (g *Guard) verify(caller token.NodeID, t token.Token, types res.Types) (token.ContainerID, error) {
	id, err := token.ParseContainerID(t.Identifier, types...)
	if err != nil {
		return id, convert.Throw(convert.InvalidToken, "this is not a container token: %v", err)
	}
	return id, g.patiently(func() error {
		key, ok := keyByID(id.KeyID, g.containerKeys.current, g.containerKeys.previous)
		if !ok {
			return convert.Throw(convert.InvalidToken, "the token of %v is signed with key %d, which %v does not have", id.ID, id.KeyID, g.node)
		}
		if !hmac.Equal(token.Password(key, t.Identifier), t.Password) {
			return convert.Throw(convert.InvalidToken, "Invalid container token used for starting container on : %v", g.node)
		}
		if key, ok = keyByID(caller.KeyID, g.nodeKeys.current, g.nodeKeys.previous); !ok {
			return convert.Throw(convert.InvalidToken, "the NMToken of %v is too old to start containers; use the one that came with the grant", caller.Attempt)
		}
		g.attemptKeys[caller.Attempt] = key
		return nil
	})
}

// entitled says why a genuine token does not start a container here and now, if it does not.
func (g *Guard) entitled(caller token.NodeID, id *token.ContainerID) error {
	if id.Node != g.node {
		return convert.Throw(convert.YarnException, "Unauthorized request to start container. %v was granted on %v, and this is %v", id.ID, id.Node, g.node)
	}
	if err := sameApp(caller, id.ID); err != nil {
		return err
	}
	return g.patiently(func() error {
		if id.ManagerID != g.managerID {
			return convert.Throw(convert.InvalidContainer, "Container %v rejected as it is allocated by a previous RM", id.ID)
		}
		return nil
	})
}

// spend calls start unless the token has expired or has been used, and uses it up if start succeeds.
func (g *Guard) spend(id *token.ContainerID, start func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := model.TimeOf(time.Now())
	if now > id.Expires {
		return convert.Throw(convert.YarnException, "Unauthorized request to start container. This token is expired. "+
			"%v was granted at %d and had to start by %d; on %v it is now %d", id.ID, id.Created, id.Expires, g.node, now)
	}
	if _, used := g.spent[id.ID]; used {
		return convert.Throw(convert.YarnException, "Unauthorized request to start container. Attempt to relaunch the same container with id %v", id.ID)
	}
	if err := start(); err != nil {
		return err
	}
	if len(g.spent) >= g.pruneAt {
		maps.DeleteFunc(g.spent, func(_ model.ContainerID, expires model.Time) bool { return now > expires })
		g.pruneAt = 2*len(g.spent) + 64
	}
	g.spent[id.ID] = id.Expires
	return nil
}

// sameApp lets any attempt of an application manage its containers, since they may outlive an AM.
func sameApp(caller token.NodeID, id model.ContainerID) error {
	if caller.Attempt.App != id.Attempt.App {
		return convert.Throw(convert.YarnException, "the NMToken of %v gives no right to %v, which is another application's", caller.Attempt, id)
	}
	return nil
}
