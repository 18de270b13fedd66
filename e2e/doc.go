// Package e2e tests the built bobbin binary from outside, with Hadoop's own client, a real HDFS and
// unmodified Spark. It has only tests, and they need Linux.
//
// Each test starts daemons of its own on loopback. The binary, HDFS and the JVM that runs Hadoop's
// client are shared, and made on first use. As root, the whole run moves to a network namespace
// that has only loopback. Tests that run Spark fill the machine, so they are not parallel.
package e2e
