// Package api is the ResourceManager's REST API: the part of YARN's /ws/v1 that bobbin serves, in
// the shapes that Hadoop 3.5.0 gives, and bobbin's own /api/v1. It owns no state, and serves
// requests concurrently.
package api

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/res"
	"bobbin/internal/view"
)

// Cluster is what the API reports on.
type Cluster interface {
	View() *view.View
	Explain(ctx context.Context, id model.AppID) (*model.AppStatus, []model.Explanation, error)
}

type server struct {
	cluster    Cluster
	started    model.Time
	address    string
	explaining chan struct{} // a place for each "why" that is with the core
}

// A request is an HTTP request, with the moment that its whole answer describes.
type request struct {
	*http.Request
	query url.Values
	view  *view.View
	now   model.Time
}

func (r *request) types() res.Types { return r.view.Cluster.Config.Resources }

// An endpoint reads one path.
type endpoint struct {
	path       string
	read       func(*request) (document, error)
	parameters []string
}

// New returns the handler for /ws/ and /api/. Links in its answers lead to address.
func New(cluster Cluster, started model.Time, address string) http.Handler {
	s := &server{cluster, started, address, make(chan struct{}, maxExplaining)}
	mux := http.NewServeMux()
	for _, e := range []endpoint{
		{"/ws/v1/cluster", s.info, nil},
		{"/ws/v1/cluster/info", s.info, nil},
		{"/ws/v1/cluster/metrics", metrics, nil},
		{"/ws/v1/cluster/apps", s.apps, appsParameters},
		{"/ws/v1/cluster/apps/{id}", s.app, []string{"deSelects"}},
		{"/ws/v1/cluster/apps/{id}/state", appState, nil},
		{"/ws/v1/cluster/apps/{id}/appattempts", attempts, nil},
		{"/ws/v1/cluster/nodes", nodes, []string{"states"}},
		{"/ws/v1/cluster/nodes/{id}", node, nil},
		{"/ws/v1/cluster/get-node-labels", labels, nil},
		{"/api/v1/apps/{id}/why", s.why, nil},
	} {
		mux.Handle(e.path, s.handler(e))
		mux.Handle(e.path+"/{$}", s.handler(e)) // Jersey overlooks a final slash, and clients send one
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		writeError(w, r, notFound("bobbin does not serve %s %.200s. Its docs/web.md lists what it serves.", r.Method, r.URL.Path))
	})
	return mux
}

func (s *server) handler(e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			otherMethod(w, r)
			return
		}
		doc, err := s.read(e, r)
		if err != nil {
			writeError(w, r, err)
			return
		}
		write(w, r, http.StatusOK, doc)
	}
}

func otherMethod(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Allow", "GET, HEAD, OPTIONS")
	if r.Method == http.MethodOptions { // Hadoop's clients probe for authentication with it
		return
	}
	writeError(w, r, refuse(http.StatusMethodNotAllowed, "java.lang.UnsupportedOperationException",
		"bobbin does not serve %s %.200s. Its REST API only reads; submit and kill over RPC, as the yarn command does.", r.Method, r.URL.Path))
}

func (s *server) read(e endpoint, r *http.Request) (document, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return document{}, badRequest("The query is malformed: %v.", err)
	}
	for name := range query {
		if !slices.Contains(e.parameters, name) && !changesNothing(name) {
			return document{}, badRequest("bobbin does not support the parameter %.80q on %s. It supports [%s].",
				name, e.path, strings.Join(e.parameters, ", "))
		}
	}
	return e.read(&request{r, query, s.cluster.View(), model.TimeOf(time.Now())})
}

// changesNothing reports whether a parameter only names the caller, or defeats a cache as jQuery's
// does. Everyone may read everything here.
func changesNothing(name string) bool {
	return name == "user.name" || strings.EqualFold(name, "doAs") || name == "_"
}
