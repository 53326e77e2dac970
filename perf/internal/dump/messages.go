package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// What kubectl prints beside its objects. It reaches a dump through 2>&1, a terminal, or `kubectl cluster-info dump`.
var (
	kubectlMessage = regexp.MustCompile(`^(Warning: |[IWE]\d{4} \d\d:\d\d:\d\d|No resources found|Cluster info dumped to )`)
	kubectlError   = regexp.MustCompile(`^(Error from server|error: )`)
	logStart       = []byte("==== START logs for container ")
	logEnd         = []byte("==== END logs for container ")
)

// messageFilter empties the lines that hold kubectl's messages and containers' logs.
type messageFilter struct {
	file *file
	in   *bufio.Reader
	// unread is what is left of the latest line, or of the latest part of a long one.
	unread []byte
	line   int
	// midLine is set between the parts of a long line.
	midLine, inMessage, inLog bool
	// err ends the text.
	err error
}

func withoutMessages(f *file, text io.Reader) io.Reader {
	return &messageFilter{file: f, in: bufio.NewReaderSize(text, 64<<10)}
}

func (m *messageFilter) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(m.unread) == 0 && m.err != nil {
			return n, m.err
		}
		if len(m.unread) == 0 {
			m.unread, m.err = m.next()
		}
		copied := copy(p[n:], m.unread)
		m.unread = m.unread[copied:]
		n += copied
	}
	return n, nil
}

// next returns what stays of the next line, or of its next part.
func (m *messageFilter) next() ([]byte, error) {
	text, err := m.in.ReadSlice('\n')
	if !m.midLine {
		m.line++
		// Each of the files that were joined with cat may have a byte-order mark.
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		if !m.inLog && kubectlError.Match(text) {
			return nil, fmt.Errorf("%s:%d: kubectl reported an error here, so objects may be missing; dump again, or delete the line", m.file, m.line)
		}
		m.inLog = m.inLog || bytes.HasPrefix(text, logStart)
		m.inMessage = m.inLog || kubectlMessage.Match(text)
	}
	// A log need not end with a line break.
	m.inLog = m.inLog && !bytes.Contains(text, logEnd)
	m.midLine = errors.Is(err, bufio.ErrBufferFull)
	if m.inMessage {
		text = text[len(bytes.TrimSuffix(text, []byte("\n"))):]
	}
	switch {
	case m.midLine || err == nil:
		return text, nil
	case !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s: %w", m.file, err)
	case m.inLog:
		return nil, fmt.Errorf("%s: %w", m.file, errCutOff)
	}
	return text, io.EOF
}
