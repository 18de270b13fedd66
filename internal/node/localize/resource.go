package localize

import (
	"net/url"

	"bobbin/internal/model"
)

// Resource is a file or folder that a container needs.
type Resource struct {
	Link       string // its name in the container's working folder
	Source     url.URL
	Modified   model.Time // what the source's modification time must be
	Kind       Kind
	Visibility Visibility
	Pattern    string // which entries a Pattern unpacks
}

// Kind says what is done with a resource once fetched.
type Kind uint8

// The kinds are YARN's LocalResourceType.
const (
	File    Kind = iota
	Archive      // unpacked, if the source's suffix is a known one
	Pattern      // a jar that is kept, with some of its entries unpacked beside it
)

// Visibility says who shares a copy.
type Visibility uint8

// The visibilities are YARN's LocalResourceVisibility.
const (
	Application Visibility = iota
	Private                // one user's applications
	Public
)

// Owner is on whose behalf resources are fetched.
type Owner struct {
	App         model.AppID
	User        string
	Credentials []byte // in the format of Hadoop's token file
}

// key is equal for the requests that one copy satisfies.
type key struct {
	source   string
	modified model.Time
	kind     Kind
	pattern  string

	visibility Visibility
	user       string
	app        model.AppID
}

func (r *Resource) key(owner Owner) key {
	k := key{source: r.Source.String(), modified: r.Modified, kind: r.Kind, pattern: r.Pattern, visibility: r.Visibility}
	if r.Visibility != Public {
		k.user = owner.User
	}
	if r.Visibility == Application {
		k.app = owner.App
	}
	return k
}

// name spells the source for a person: unescaped, and without a password.
func (r *Resource) name() string {
	switch {
	case r.Source.Host != "":
		return r.Source.Scheme + "://" + r.Source.Host + r.Source.Path
	case r.Source.Scheme != "":
		return r.Source.Scheme + ":" + r.Source.Path
	}
	return r.Source.Path
}
