// Package pb is the Go form of the schema in proto/: the part of YARN's messages that bobbin uses,
// under Hadoop's names and field numbers, and bobbin's additions. It owns no state.
//
// The schema has its own file paths and proto package because the HDFS client registers Hadoop's,
// and two registrations of one name stop the program at start.
package pb

//go:generate go tool -C ../../../tools/buf buf generate
