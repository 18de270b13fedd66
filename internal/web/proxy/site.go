package proxy

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"bobbin/internal/model"
)

// A site is an application's pages. It maps addresses under the proxy to those under the tracking URL, and back.
type site struct {
	app  model.AppID
	base *url.URL
}

func parseSite(app model.AppID, tracking string) (site, error) {
	if scheme, _, found := strings.Cut(tracking, "://"); !found || strings.ContainsAny(scheme, "/?#") {
		tracking = "http://" + tracking
	}
	base, err := url.Parse(tracking)
	switch {
	case err != nil || base.Hostname() == "":
		return site{}, errors.New("it is neither host:port nor a URL with a host")
	case base.Scheme != "http" && base.Scheme != "https":
		return site{}, errors.New("only http and https are served")
	}
	base.User = nil
	return site{app, base}, nil
}

// locate returns the address of a page, given by its escaped path. The empty page is the tracking URL itself.
func (s site) locate(page, query string) *url.URL {
	target := *s.base
	if page != "" {
		target.RawPath = s.root() + "/" + page
		target.Path, _ = url.PathUnescape(target.RawPath) // both halves come from EscapedPath
	}
	// Hadoop's web clients may carry a delegation token in the query.
	parameters := slices.DeleteFunc(strings.Split(s.base.RawQuery+"&"+query, "&"), func(parameter string) bool {
		return parameter == "" || strings.HasPrefix(parameter, "delegation=")
	})
	target.RawQuery = strings.Join(parameters, "&")
	return &target
}

func (s site) root() string { return strings.TrimSuffix(s.base.EscapedPath(), "/") }

// relocate returns where a visitor should go when the AM redirects to target: a path under the
// proxy if target is within the site, and otherwise target itself.
func (s site) relocate(target *url.URL) string {
	if target.Scheme != s.base.Scheme || !strings.EqualFold(target.Host, s.base.Host) {
		return target.String()
	}
	// An AM that knows of the proxy puts the prefix in by itself.
	for _, root := range []string{model.ProxyPath(s.app), s.root()} {
		if page, ok := within(target, root); ok {
			location := withQuery(model.ProxyPath(s.app)+"/"+page, target.RawQuery)
			if target.Fragment != "" {
				location += "#" + target.EscapedFragment()
			}
			return location
		}
	}
	return target.String()
}

// within returns the part of target's path that lies beneath root.
func within(target *url.URL, root string) (page string, ok bool) {
	if target.EscapedPath() == root {
		return "", true
	}
	return strings.CutPrefix(target.EscapedPath(), root+"/")
}

func withQuery(path, query string) string {
	if query == "" {
		return path
	}
	return path + "?" + query
}
