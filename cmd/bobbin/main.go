// Command bobbin is a ResourceManager and NodeManager for YARN applications, and the tools that go with them.
package main

import (
	"os"

	"bobbin/internal/cli"
)

func main() { os.Exit(cli.Main()) }
