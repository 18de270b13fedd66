// Package version says which build of bobbin this is.
package version

// Bobbin is the release. The Makefile sets it at link time.
var Bobbin = "dev"

// Hadoop is the release of YARN whose protocols bobbin speaks. Stock daemons compare it with their
// minimum-version settings.
const Hadoop = "3.5.0"
