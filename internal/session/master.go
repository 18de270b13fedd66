package session

import "bobbin/internal/model"

// Master is the ResourceManager's side of its talk with one AM. It remembers which tokens the AM has been given.
type Master struct {
	Exchange
	Registered bool

	masterKey  int32
	nodeKey    int32
	nodeTokens map[uint32]uint64 // a bit for each registration of a node, 64 to an entry
}

// Register starts the talk afresh with an AM whose token was signed by the given key.
func (m *Master) Register(masterKey int32) { *m = Master{Registered: true, masterKey: masterKey} }

// NeedsMasterToken reports, once for each key, that the AM lacks a token signed by it.
func (m *Master) NeedsMasterToken(key int32) bool {
	needed := key != m.masterKey
	m.masterKey = key
	return needed
}

// NeedsNodeToken reports, once for each node and key, that the AM lacks a token for it.
func (m *Master) NeedsNodeToken(node *model.Node, key int32) bool {
	if m.nodeTokens == nil || key != m.nodeKey {
		m.nodeTokens, m.nodeKey = map[uint32]uint64{}, key
	}
	entry, bit := node.Serial/64, uint64(1)<<(node.Serial%64)
	if m.nodeTokens[entry]&bit != 0 {
		return false
	}
	m.nodeTokens[entry] |= bit
	return true
}
