package model

// Key is a secret that signs tokens. IDs start at random, so they may be negative.
type Key struct {
	ID     int32
	Secret []byte
}

// KeyPurpose says which kind of token a key signs.
type KeyPurpose uint8

// Each purpose has a key of its own, which is replaced on its own schedule.
const (
	MasterKey    KeyPurpose = iota // AMRM tokens
	NodeKey                        // NM tokens
	ContainerKey                   // container tokens
	KeyPurposes
)

// KeyRing is the key in force and, during a roll-over, the one that is being handed out to replace it.
type KeyRing struct {
	Current  Key
	Next     Key  // without a secret unless a roll-over is under way
	SwitchAt Time // when Next becomes Current
}

// Rolling reports whether a roll-over is under way.
func (r KeyRing) Rolling() bool { return r.Next.Secret != nil }

// Newest returns the key that peers should be given.
func (r KeyRing) Newest() Key {
	if r.Rolling() {
		return r.Next
	}
	return r.Current
}

// Keys holds a ring for each purpose.
type Keys [KeyPurposes]KeyRing

func (p KeyPurpose) String() string { return [...]string{"AMRM", "NM", "container"}[p] }
