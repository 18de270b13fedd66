package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
)

// Review is what the ResourceManager and the nodes would make of a folder.
type Review struct {
	Policy        *model.Config // nil unless it could be read
	LabelsEnabled bool
	WholeSite     bool     // it has a yarn-site.xml, so what is not set there has its default
	Errors        []string // each would stop a daemon from starting
	Warnings      []string
}

// Review reads the settings of both daemons, so that a key is reported only if neither honours it.
// It runs, binds and resolves nothing.
func (s *Site) Review() Review {
	p, err := s.readPolicy(true)
	if err != nil {
		return Review{Errors: lines(err)}
	}
	r := Review{WholeSite: exists(filepath.Join(s.Dir, "yarn-site.xml"))}
	if p.err() == nil {
		r.Policy = &p.Config
	}
	rm := s.resourceManager(p)
	manager := readManager(p.c)
	nm := s.nodeManager(p.c, manager, func(string) string { return "" })
	if err := manager.Tracker.Dialable(); err != nil && r.WholeSite && p.err() == nil {
		nm.Warnings = append(nm.Warnings, fmt.Sprintf("a node would not start from this folder alone: %v", err))
	}
	r.LabelsEnabled, r.Errors = rm.LabelsEnabled, lines(p.err())
	r.Warnings = slices.Concat(s.unreadFiles(), rm.Warnings, nm.Warnings, unhonoured(p.c, append(p.unread(), misspeltPrefixes(p.c)...)))
	return r
}

func lines(err error) []string {
	if err == nil {
		return nil
	}
	return strings.Split(err.Error(), "\n")
}

// misspeltPrefixes finds the keys whose slip is in their first word, and so seem to be nobody's.
func misspeltPrefixes(c *conf.Config) []string {
	honoured := slices.DeleteFunc(honouredKeys(c), func(key string) bool { return !strings.HasPrefix(key, "yarn.") })
	return slices.DeleteFunc(c.Unread(""), func(key string) bool { return strings.HasPrefix(key, "yarn.") || nearMiss(key, honoured) == "" })
}

// unreadFiles names the files whose names are nearly right, and a folder that holds nothing of YARN's.
func (s *Site) unreadFiles() (warnings []string) {
	known := append([]string{capacityFile, defaultFairFile, ownFile}, siteFiles...)
	entries, _ := os.ReadDir(s.Dir) // a folder that cannot be listed can still be read by name
	for _, entry := range entries {
		if meant := nearMiss(entry.Name(), known); meant != "" && !exists(filepath.Join(s.Dir, meant)) {
			warnings = append(warnings, fmt.Sprintf("%s is not read; did you mean %s?", filepath.Join(s.Dir, entry.Name()), meant))
		}
	}
	if !slices.ContainsFunc(known, func(name string) bool { return exists(filepath.Join(s.Dir, name)) }) {
		warnings = append(warnings, fmt.Sprintf("%s holds no yarn-site.xml, %s or %s, so everything has its default", s.Dir, capacityFile, defaultFairFile))
	}
	return warnings
}
