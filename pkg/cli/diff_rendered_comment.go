package cli

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// longestComment is what GitHub takes, in characters. Bytes are counted here, which are no fewer.
const longestComment = 65536

// piece is a part of a comment that is shown whole or not at all.
type piece struct {
	text string
	// about names it where it is left out.
	about string
	// gravity is lowest for what is kept first. All of the summary comes before the details.
	gravity int
	// under is set for one that makes no sense without the last one before it that is not.
	under bool
}

// fitted keeps the gravest pieces that there is room for, in their order.
func fitted(head string, pieces []piece) string {
	const roomToSaySo = 2000
	room, total := longestComment-len(head), 0
	order, heads := make([]int, len(pieces)), make([]int, len(pieces))
	for i, p := range pieces {
		order[i] = i
		heads[i] = i
		if p.under {
			heads[i] = heads[i-1]
		}
		total += len(p.text)
	}
	if total > room {
		room -= roomToSaySo
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(pieces[a].gravity, pieces[b].gravity) })
	var leftOut []string
	count := 0
	for _, i := range order {
		if len(pieces[i].text) <= room && (heads[i] == i || pieces[heads[i]].text != "") {
			room -= len(pieces[i].text)
			continue
		}
		pieces[i].text = ""
		count++
		if about := codeSpan(phrase.Cut(pieces[i].about, 80)); !slices.Contains(leftOut, about) {
			leftOut = append(leftOut, about)
		}
	}
	var text strings.Builder
	text.WriteString(head)
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	if count > 0 {
		fmt.Fprintf(&text, "\n**Left out to fit a comment:** %s, of %s. `stackbridge diff` without `-o markdown` shows all.\n",
			phrase.Count(count, "part"), phrase.List(leftOut))
	}
	return text.String()
}

// codeSpan gives text as the one thing in a line within which nothing is markup, a mention or a link.
func codeSpan(text string) string {
	text = oneLine(text)
	fence := fenceFor(text, 1)
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

var harmlessWord = regexp.MustCompile(`^([A-Za-z]+|[0-9]{1,6}s?)[,;:]?$`)

// prose leaves the plain words of a text as they are, and puts all else into code spans.
func prose(text string) string {
	const longestProse = 2500
	var parts, run []string
	flush := func() {
		if run != nil {
			words := strings.Join(run, " ")
			code := cmp.Or(strings.TrimRight(words, ",;:"), words)
			parts = append(parts, codeSpan(code)+words[len(code):])
		}
		run = nil
	}
	for word := range strings.FieldsSeq(phrase.Cut(printable(text), longestProse)) {
		if harmlessWord.MatchString(word) {
			flush()
			parts = append(parts, word)
		} else {
			run = append(run, word)
		}
	}
	flush()
	return strings.Join(parts, " ")
}

// folds gives blocks of lines in as many folds as it takes, so that a large one is not left out with all the others.
func folds(title string, blocks []string, like piece) (pieces []piece) {
	const longestFold = 8 << 10
	for len(blocks) > 0 {
		n := 1
		for size := len(blocks[0]); n < len(blocks) && size+len(blocks[n]) <= longestFold; n++ {
			size += len(blocks[n])
		}
		like.text = folded(title, strings.Join(blocks[:n], ""))
		pieces = append(pieces, like)
		blocks = blocks[n:]
	}
	return pieces
}

// folded gives lines as a block that opens on a click.
func folded(title, lines string) string {
	fence := fenceFor(lines, 3)
	return fmt.Sprintf("\n<details><summary><code>%s</code></summary>\n\n%sdiff\n%s%s\n\n</details>\n",
		html.EscapeString(oneLine(title)), fence, lines, fence)
}

// fenceFor is longer than any run of backticks in text.
func fenceFor(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
