// Package ui is the ResourceManager's pages for people. It owns no state, and serves requests concurrently.
package ui

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"time"

	"bobbin/internal/model"
	"bobbin/internal/version"
	"bobbin/internal/view"
)

// maxListed is how many applications the overview shows of the live ones, and of the ended ones.
const maxListed = 200

var (
	//go:embed *.html
	files embed.FS
	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"date":    date,
		"elapsed": elapsed,
		"version": func() string { return version.Bobbin },
	}).ParseFS(files, "*.html"))
)

type server struct{ view func() *view.View }

// New returns the handler for every path that nothing else serves.
func New(view func() *view.View) http.Handler {
	s := server{view}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler("/cluster", http.StatusFound))
	mux.HandleFunc("GET /cluster", s.overview)
	mux.HandleFunc("GET /cluster/{$}", s.overview)
	mux.HandleFunc("GET /cluster/apps", s.overview)
	mux.HandleFunc("GET /cluster/app/{id}", s.app)
	mux.HandleFunc("GET /cluster/app/{id}/{$}", s.app)
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		render(w, http.StatusNotFound, "problem.html", "bobbin does not serve "+r.URL.Path+".")
	})
	return mux
}

// A listing is the newest of some applications.
type listing struct {
	Apps []*model.AppStatus // newest first
	More bool
}

func newest(v *view.View, states ...string) listing {
	apps := v.Apps(view.AppFilter{States: states, Limit: maxListed + 1})
	slices.Reverse(apps)
	return listing{apps[:min(len(apps), maxListed)], len(apps) > maxListed}
}

func (s server) overview(w http.ResponseWriter, _ *http.Request) {
	type nodeCount struct {
		State model.NodeState
		Count int
	}
	v := s.view()
	page := struct {
		Root        *model.QueueStatus
		Nodes       []nodeCount
		Live, Ended listing
	}{Root: &v.Cluster.Root, Live: newest(v, "ACCEPTED", "RUNNING"), Ended: newest(v, "FINISHED", "FAILED", "KILLED")}
	for state := range model.NodeStates {
		if count := v.Cluster.Nodes[state]; count > 0 {
			page.Nodes = append(page.Nodes, nodeCount{state, count})
		}
	}
	render(w, http.StatusOK, "overview.html", page)
}

func (s server) app(w http.ResponseWriter, r *http.Request) {
	id, err := model.ParseAppID(r.PathValue("id"))
	if err != nil {
		render(w, http.StatusBadRequest, "problem.html", err.Error()+".")
		return
	}
	app := s.view().App(id)
	if app == nil {
		render(w, http.StatusNotFound, "problem.html", model.NoSuchApp(id).Error())
		return
	}
	render(w, http.StatusOK, "app.html", app)
}

func render(w http.ResponseWriter, status int, name string, data any) {
	var page bytes.Buffer
	if err := pages.ExecuteTemplate(&page, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'")
	w.Header().Set("Cache-Control", "no-cache")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // it fails only if the visitor has left
}

func date(t model.Time) string {
	if t == 0 {
		return ""
	}
	return time.UnixMilli(int64(t)).UTC().Format("2006-01-02 15:04:05 MST")
}

// elapsed runs to the present if there is no end yet.
func elapsed(start, end model.Time) time.Duration {
	return max(0, cmp.Or(end, model.TimeOf(time.Now())).Since(start)).Round(time.Second)
}
