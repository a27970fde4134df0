package logs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
)

// line is one as the kubelet gives it. It is not masked yet.
type line struct {
	v1alpha1.LogEntry
	// order is the latest time in its log so far.
	order time.Time
	cut   bool
}

// errBroken stands for an error of the network, which names addresses.
var errBroken = errors.New("the connection to its log broke")

// scan passes on the lines of c that come after its place, and moves that.
func (r *reader) scan(ctx context.Context, c container, at *place, options *corev1.PodLogOptions, use func(line)) error {
	options.Container = c.Name
	options.Timestamps = true
	if !at.last.IsZero() {
		options.SinceTime = &metav1.Time{Time: at.last}
	} else if r.Since > 0 {
		options.SinceSeconds = new(int64(r.Since / time.Second))
	}
	stream, err := r.cluster.Log(ctx, c.pod, options)
	if err != nil {
		return fmt.Errorf("its log cannot be read: %w", err)
	}
	defer func() { _ = stream.Close() }()

	// sinceTime counts in seconds, so the stream starts with lines that have been read.
	repeating := !at.last.IsZero()
	for buffer := bufio.NewReaderSize(stream, r.Limits.LineBytes); ; {
		text, cut, err := readLine(buffer)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errBroken
		}
		l := line{LogEntry: v1alpha1.LogEntry{Pod: c.pod.Name, Container: c.Name}, cut: cut}
		stamp, rest, _ := strings.Cut(text, " ")
		if l.Time, err = time.Parse(time.RFC3339Nano, stamp); err != nil {
			// So the kubelet says that a log is gone.
			l.Notice = text
		} else {
			l.Text = rest
		}
		if l.Time.After(at.last) {
			at.last = l.Time
			repeating = false
		}
		l.order = at.last
		if !repeating || l.Notice != "" {
			use(l)
		}
	}
}

// readLine drops what does not fit into the buffer. Unlike [bufio.Reader.ReadLine], it gives no part of a line
// that an error has ended, which could be a part of a secret.
func readLine(buffer *bufio.Reader) (text string, cut bool, err error) {
	data, err := buffer.ReadSlice('\n')
	text = strings.TrimRight(string(data), "\r\n")
	for errors.Is(err, bufio.ErrBufferFull) {
		cut = true
		_, err = buffer.ReadSlice('\n')
	}
	if errors.Is(err, io.EOF) && text != "" {
		err = nil
	}
	return text, cut, err
}

// shown is the only way from a line to an entry.
func (r *reader) shown(l line) v1alpha1.LogEntry {
	e, masker := l.LogEntry, r.secrets.masker.Load()
	e.Time = e.Time.UTC()
	for _, text := range []*string{&e.Text, &e.Notice} {
		if *text == "" {
			continue
		}
		*text = masker.Message(plain(*text))
		if l.cut {
			// The start of a secret that the cut has split is not recognised.
			kept := strings.ToValidUTF8((*text)[:max(0, len(*text)-sensitive.Piece)], "")
			*text = fmt.Sprintf("%s… (cut at %d KiB)", kept, r.Limits.LineBytes>>10)
		}
	}
	return e
}

// colour matches the codes that style a terminal's text.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// plain drops colours, and replaces invalid UTF-8 and whatever else could steer a terminal.
func plain(text string) string {
	// Map gives the replacement character for each invalid byte.
	return strings.Map(func(r rune) rune {
		if r != '\t' && yamltext.Steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, colour.ReplaceAllString(text, ""))
}
