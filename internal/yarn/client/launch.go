package client

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"bobbin/internal/hadoop/pb"
)

// maxCommand keeps the command below Linux's limit for one argument, 128 KiB, which is what it
// becomes on the node.
const maxCommand = 120 << 10

// logFiles are where the command's two outputs go, in the container's log folder.
var logFiles = [2]string{"stdout", "stderr"}

func launchContext(job *Job, rank int, resources []*pb.StringLocalResourceMapProto) (*pb.ContainerLaunchContextProto, error) {
	command, err := shellCommand(job.Command)
	if err != nil {
		return nil, err
	}
	return &pb.ContainerLaunchContextProto{
		LocalResources: resources,
		Command:        []string{command},
		Environment: []*pb.StringStringMapProto{
			{Key: new("BOBBIN_RANK"), Value: new(strconv.Itoa(rank))},
			{Key: new("BOBBIN_SIZE"), Value: new(strconv.Itoa(job.Ranks))},
		},
	}, nil
}

// shellCommand spells arguments so that they reach the process unchanged. A node first replaces
// <LOG_DIR>, <CPS>, {{ and }} as plain text, then puts the result inside `bash -c "..."`. So every
// byte that could mean something to either step travels as an escape within $'...', and those
// escapes are themselves escaped for the outer double quotes.
func shellCommand(args []string) (string, error) {
	if len(args) == 0 || args[0] == "" {
		return "", errors.New("no command; write one after --, as in: bobbin run -- hostname")
	}
	var b strings.Builder
	b.WriteString("exec --")
	for _, arg := range args {
		b.WriteString(` \$'`)
		for _, c := range []byte(arg) {
			switch {
			case c == 0:
				return "", errors.New("an argument of the command holds a zero byte, which no process can receive")
			case plain(c):
				b.WriteByte(c)
			default:
				fmt.Fprintf(&b, `\\%03o`, c)
			}
		}
		b.WriteByte('\'')
	}
	fmt.Fprintf(&b, ` </dev/null 1>'<LOG_DIR>/%s' 2>'<LOG_DIR>/%s'`, logFiles[0], logFiles[1])
	if b.Len() > maxCommand {
		return "", fmt.Errorf("the command takes %d bytes once quoted, and the limit is %d; put it in a script and send that with --file", b.Len(), maxCommand)
	}
	return b.String(), nil
}

func plain(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte(" _-+=.,:/@%()[];|&*?#~", c) >= 0
}
