package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

// Terminal codes. Each drawing leaves the terminal as it found it, so an interrupt needs no cleanup.
const (
	cursorUp   = "\x1b[%dA"
	eraseBelow = "\r\x1b[J"
	wrapOff    = "\x1b[?7l"
	wrapOn     = "\x1b[?7h"
)

// board is the display for a terminal: a line for each component, redrawn in place.
type board struct {
	painter
	measure func() size
	closing chan struct{}
	clock   sync.WaitGroup

	mu      sync.Mutex
	entries map[string]entry
	// drawn is how many lines the last drawing has.
	drawn int
}

type entry struct {
	client.Progress
	// received is when Status arrived.
	received time.Time
}

// line is a line of the board, coloured by its phase.
type line struct {
	text  string
	phase v1alpha1.Phase
}

func newBoard(out painter, measure func() size) *board {
	b := &board{painter: out, measure: measure, closing: make(chan struct{}), entries: map[string]entry{}}
	b.clock.Go(func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-b.closing:
				return
			case <-tick:
				b.change(func() {})
			}
		}
	})
	return b
}

func (b *board) update(title string, p client.Progress) {
	b.change(func() {
		received := b.entries[title].received
		if p.Err == nil {
			received = time.Now()
		}
		b.entries[title] = entry{p, received}
	})
}

func (b *board) forget(title string) { b.change(func() { delete(b.entries, title) }) }

// close draws the board a last time, and in full.
func (b *board) close() {
	close(b.closing)
	b.clock.Wait()
	b.draw(b.lines())
}

func (b *board) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	// Lines that scroll off the screen could not be redrawn.
	b.draw(fit(b.lines(), b.measure().rows-1))
}

func (b *board) lines() []line {
	var lines []line
	for _, title := range slices.Sorted(maps.Keys(b.entries)) {
		e := b.entries[title]
		if e.Status.Phase != "" {
			lines = append(lines, line{oneLine(headline(title, e.Status, time.Since(e.received))), e.Status.Phase})
		}
		for _, text := range []string{notice(e.Progress), awaited(e.Status)} {
			if text != "" {
				lines = append(lines, line{text: "  " + oneLine(text)})
			}
		}
		for _, cause := range presentCauses(e.Status) {
			lines = append(lines, line{"  cause: " + oneLine(cause.String()), v1alpha1.PhaseFailed})
		}
		var rows [][]string
		components := ownComponents(e.Status)
		for _, c := range components {
			rows = append(rows, []string{c.Name, string(c.Phase), between(c.StartedAt, c.ReadyAt), c.Message})
		}
		for i, row := range strings.Split(table(rows...), "\n")[:len(rows)] {
			lines = append(lines, line{"  " + row, components[i].Phase})
		}
	}
	return lines
}

// fit cuts lines down to rows, and drops those that say least first.
func fit(lines []line, rows int) []line {
	total, room := len(lines), max(rows-1, 0)
	if total <= rows {
		return lines
	}
	for _, phase := range []v1alpha1.Phase{v1alpha1.PhaseReady, v1alpha1.PhaseWaiting, v1alpha1.PhaseBlocked} {
		excess := len(lines) - room
		lines = slices.DeleteFunc(lines, func(l line) bool {
			if l.phase == phase {
				excess--
			}
			return l.phase == phase && excess >= 0
		})
	}
	lines = lines[:min(len(lines), room)]
	return append(lines, line{text: fmt.Sprintf("  and %d more", total-len(lines))})
}

func (b *board) draw(lines []line) {
	var frame strings.Builder
	if b.drawn > 0 {
		fmt.Fprintf(&frame, cursorUp, b.drawn)
	}
	// Wrapping is off because wide characters make a clipped line longer than it counts.
	frame.WriteString(eraseBelow + wrapOff)
	columns := b.measure().columns
	for _, l := range lines {
		frame.WriteString(b.paint(phaseInks[l.phase], clip(l.text, columns)) + "\n")
	}
	frame.WriteString(wrapOn)
	b.drawn = len(lines)
	_, _ = io.WriteString(b.out, frame.String())
}

var phaseInks = map[v1alpha1.Phase]ink{
	v1alpha1.PhaseReady: inkGreen, v1alpha1.PhaseFailed: inkRed, v1alpha1.PhaseTimedOut: inkRed,
	v1alpha1.PhaseWaiting: inkDim, v1alpha1.PhaseBlocked: inkDim,
}
