package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"bobbin/internal/hadoop/conf"
)

const anyHost = "0.0.0.0"

// Address is a host and port, and the settings that they came from.
type Address struct {
	Host string
	Port int
	// Key sets the address, and Where is its place: "file:line" or "default".
	Key, Where string
	// HostKey and HostWhere are set if the host came from a setting of its own.
	HostKey, HostWhere string
}

// String returns host:port.
func (a Address) String() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

func (a Address) setting() string { return located(a.Key, a.Where) }

func (a Address) hostSetting() string {
	if a.HostKey == "" {
		return a.setting()
	}
	return located(a.HostKey, a.HostWhere)
}

// located begins a message about a key in the way that package conf does.
func located(key, where string) string {
	if where == "default" || where == "" {
		return key + " (not set)"
	}
	return where + ": " + key
}

func (a Address) wildcard() bool {
	ip, err := netip.ParseAddr(a.Host)
	return err == nil && ip.IsUnspecified()
}

// Dialable returns an error if the address can be listened on but names nothing to connect to.
func (a Address) Dialable() error {
	switch {
	case a.wildcard():
		return fmt.Errorf("%s: %s names no machine to connect to; set it in yarn-site.xml with the ResourceManager's host name", a.hostSetting(), a)
	case a.Port == 0:
		return fmt.Errorf("%s: %s names no port to connect to; give the one that the ResourceManager listens on", a.setting(), a)
	}
	return nil
}

// Explain adds to a failure to reach the address the setting behind it, and a remedy.
func (a Address) Explain(dialErr error) error {
	switch _, unresolved := errors.AsType[*net.DNSError](dialErr); {
	case dialErr == nil:
		return nil
	case unresolved:
		return a.unresolved(dialErr)
	}
	from := a.setting()
	if a.HostKey != "" && a.Where == "default" {
		from = a.hostSetting() + " and the default port of " + a.Key
	}
	return fmt.Errorf("%s: cannot reach %s: %w; start the ResourceManager there, or correct the address", from, a, dialErr)
}

func (a Address) unresolved(err error) error {
	return fmt.Errorf("%s: cannot resolve %s: %w; correct the name, or add it to DNS or /etc/hosts", a.hostSetting(), a.Host, err)
}

// Listener is where a server listens, and the address under which others are told to find it.
// Port 0 means any free port.
type Listener struct{ Bind, Advertise Address }

// Listen binds the port.
func (l Listener) Listen() (net.Listener, error) {
	socket, err := net.Listen("tcp", l.Bind.String())
	if err != nil {
		return nil, l.Bind.explainListen(err)
	}
	return socket, nil
}

func (a Address) explainListen(err error) error {
	switch _, unresolved := errors.AsType[*net.DNSError](err); {
	case unresolved:
		return a.unresolved(err)
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%s: port %d is in use: %w; stop the process that holds it, or give this key another port", a.setting(), a.Port, err)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("%s: port %d needs privileges: %w; choose one above 1023", a.setting(), a.Port, err)
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%s: %s is not an address of this machine: %w; correct it, or set the daemon's bind-host to %s", a.hostSetting(), a.Host, err, anyHost)
	}
	return fmt.Errorf("%s: %w; correct the address", a.setting(), err)
}

// address reads key, which defaults to the host in hostKey and the given port.
func address(c *conf.Config, key, hostKey string, port int) Address {
	a := Address{Host: cmp.Or(host(c, hostKey), anyHost), Port: port, Key: key, Where: c.Where(key)}
	shared := a.Host
	if text := c.Resolved(key, ""); text != "" {
		var ok bool
		if a.Host, a.Port, ok = splitAddress(text, port); !ok {
			c.Problem(key, "%.100q is not an address; write HOST:PORT, with a port up to 65535, such as master.example.com:%d", text, port)
			a.Host, a.Port = shared, port
		}
	}
	if !c.Has(key) || (a.Host == shared && c.Has(hostKey)) {
		a.HostKey, a.HostWhere = hostKey, c.Where(hostKey)
	}
	return a
}

// listener reads an address to serve on. A bind-host changes only where the socket is bound.
func listener(c *conf.Config, addressKey, hostKey, bindHostKey string, port int) Listener {
	a := address(c, addressKey, hostKey, port)
	l := Listener{Bind: a, Advertise: a}
	if bind := host(c, bindHostKey); bind != "" {
		l.Bind.Host, l.Bind.HostKey, l.Bind.HostWhere = bind, bindHostKey, c.Where(bindHostKey)
	}
	if a.wildcard() {
		name, err := os.Hostname()
		if err != nil {
			c.Problem(hostKey, "this machine's name is not known (%v); set it here", err)
		}
		l.Advertise.Host = name
	}
	return l
}

// host reads a name or IP address without a port. It returns "" if there is none.
func host(c *conf.Config, key string) string {
	text := c.Resolved(key, "")
	name, ok := parseHost(text)
	if !ok && text != "" {
		c.Problem(key, "%.100q is not a host; write one name or IP address, without a scheme or port", text)
		return ""
	}
	return name
}

var hostName = regexp.MustCompile(`^\w[\w.-]{0,252}$`)

func parseHost(text string) (string, bool) {
	if ip, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")); err == nil && ip.Zone() == "" {
		return ip.String(), true
	}
	// Digits and dots alone are a port or a mistyped IP address, never a name.
	return text, hostName.MatchString(text) && strings.Trim(text, "0123456789.") != ""
}

// splitAddress takes what Hadoop's NetUtils does: the port may be left out, and a URL will do.
func splitAddress(text string, defaultPort int) (name string, port int, ok bool) {
	if rest, isURL := strings.CutPrefix(text, "http://"); isURL {
		text = strings.TrimSuffix(rest, "/")
	}
	if name, ok = parseHost(text); ok {
		return name, defaultPort, true
	}
	name, digits, err := net.SplitHostPort(text)
	if err != nil {
		return "", 0, false
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	name, ok = parseHost(name)
	return name, int(number), ok && err == nil
}
