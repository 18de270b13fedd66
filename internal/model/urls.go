package model

import "net/url"

// ProxyURL is where people are sent to watch the application: its own pages while it runs,
// and afterwards whatever it left behind.
func (a *AppStatus) ProxyURL(webAddress string) string {
	return "http://" + webAddress + ProxyPath(a.ID) + "/"
}

// ProxyPath is the prefix under which the ResourceManager serves an application's pages.
func ProxyPath(id AppID) string { return "/proxy/" + id.String() }

// LogURL is the page on which a container's node lists its logs.
func (c ContainerID) LogURL(node *Node, user string) string {
	return "http://" + node.HTTPAddress() + "/node/containerlogs/" + c.String() + "/" + url.PathEscape(user)
}
