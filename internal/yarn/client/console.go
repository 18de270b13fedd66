package client

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// longestLine is how much of an unfinished line is held back. A longer one goes out in pieces.
const longestLine = 256 << 10

// console is the two outputs that all ranks share.
type console struct {
	stdout, stderr io.Writer
	ranks          sync.Mutex // one for both outputs, since they are often the same terminal or pipe
}

func newConsole(stdout, stderr io.Writer) *console {
	return &console{stdout: stdout, stderr: &lockedWriter{w: stderr}}
}

func (c *console) write(to io.Writer, p []byte) error {
	c.ranks.Lock()
	defer c.ranks.Unlock()
	_, err := to.Write(p)
	return err
}

// say prints a message of our own. It does not queue behind the ranks: a slow reader of stdout
// must not hold up the AM. If it fails there is nowhere left to say so.
func (c *console) say(format string, args ...any) {
	fmt.Fprintf(c.stderr, "bobbin run: "+format+"\n", args...)
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// writer returns what carries one output of one rank. A lone rank's bytes pass untouched.
func (c *console) writer(to io.Writer, rank, of int) *rankWriter {
	w := &rankWriter{console: c, to: to}
	if of > 1 {
		w.prefix = fmt.Sprintf("[%d] ", rank)
	}
	return w
}

// rankWriter writes whole lines, each after a prefix, so that ranks never garble one another.
type rankWriter struct {
	console *console
	to      io.Writer
	prefix  string
	line    []byte // so far without its end
	err     error  // the first failure
}

func (w *rankWriter) Write(p []byte) (int, error) {
	lines := p
	if w.prefix != "" {
		lines = nil
		for piece := range bytes.Lines(p) {
			w.line = append(w.line, piece...)
			if piece[len(piece)-1] == '\n' || len(w.line) >= longestLine {
				lines = w.takeLine(lines)
			}
		}
	}
	if err := w.emit(lines); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Close writes a last line that has no end, and returns the first failure of any write.
func (w *rankWriter) Close() error {
	if len(w.line) == 0 {
		return w.err
	}
	return w.emit(w.takeLine(nil))
}

func (w *rankWriter) takeLine(b []byte) []byte {
	b = append(append(b, w.prefix...), bytes.TrimSuffix(w.line, []byte("\n"))...)
	w.line = w.line[:0]
	return append(b, '\n')
}

func (w *rankWriter) emit(p []byte) error {
	if w.err == nil && len(p) > 0 {
		w.err = w.console.write(w.to, p)
	}
	return w.err
}
