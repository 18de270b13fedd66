//go:build !linux || race

package ipc

import "net"

func direct(conn net.Conn) net.Conn { return conn }
