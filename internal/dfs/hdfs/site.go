package hdfs

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	upstream "github.com/colinmarc/hdfs/v2"
)

const defaultPort = "8020"

// Site is what hdfs-site.xml says about reaching HDFS.
type Site struct {
	services map[string][]string // the NameNodes of each name service
	options  upstream.ClientOptions
}

// ReadSite copies the settings that it needs.
func ReadSite(get func(key, fallback string) string) Site {
	site := Site{services: map[string][]string{}}
	for _, service := range list(get("dfs.nameservices", "")) {
		key := "dfs.namenode.rpc-address." + service
		var nameNodes []string
		for _, id := range list(get("dfs.ha.namenodes."+service, "")) {
			nameNodes = append(nameNodes, list(get(key+"."+id, ""))...)
		}
		if nameNodes == nil {
			nameNodes = list(get(key, ""))
		}
		site.services[service] = nameNodes
	}
	transfer := map[string]string{}
	for _, key := range []string{"dfs.client.use.datanode.hostname", "dfs.data.transfer.protection", "dfs.encrypt.data.transfer"} {
		transfer[key] = strings.TrimSpace(get(key, ""))
	}
	site.options = upstream.ClientOptionsFromConf(transfer)
	return site
}

func list(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r <= ' ' })
}

// nameNodes returns the addresses to try for the authority of a URL.
func (s Site) nameNodes(authority string) ([]string, error) {
	if authority == "" {
		return nil, errors.New("the hdfs: URL names no NameNode; add one, or set fs.defaultFS in core-site.xml")
	}
	host, _, err := net.SplitHostPort(authority)
	if err != nil {
		host, authority = authority, authority+":"+defaultPort
	}
	addresses, isService := s.services[host]
	switch {
	case !isService:
		return []string{authority}, nil
	case len(addresses) == 0:
		return nil, fmt.Errorf("the name service %[1]s has no NameNode; set dfs.ha.namenodes.%[1]s and dfs.namenode.rpc-address.%[1]s.ID in hdfs-site.xml", host)
	}
	return addresses, nil
}

// tokenServices lists the names under which Hadoop may have filed a delegation token for these NameNodes.
func tokenServices(authority string, addresses []string, resolve func(host string) []string) []string {
	service, _, _ := strings.Cut(authority, ":")
	names := append([]string{"ha-hdfs:" + service}, addresses...)
	for _, address := range addresses {
		if host, port, err := net.SplitHostPort(address); err == nil {
			for _, ip := range resolve(host) {
				names = append(names, net.JoinHostPort(ip, port))
			}
		}
	}
	return slices.Compact(names)
}
