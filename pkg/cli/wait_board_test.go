package cli

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackbridge/stackbridge/pkg/client"
)

// lastFrame is the last drawing in a board's output.
func lastFrame(output string) string {
	frames := strings.Split(output, eraseBelow+wrapOff)
	return strings.TrimSuffix(frames[len(frames)-1], wrapOn)
}

const red, dim, plain = "\x1b[31m", "\x1b[2m", "\x1b[0m"

func TestWaitingOnATerminalRedrawsInPlace(t *testing.T) {
	sh := script{"GET preprod/status": {starting(), failed()}}.shell(t)
	sh.screen = size{columns: 40, rows: 24}
	got := lastFrame(sh.run(1, "wait preprod").mentions("Progressing, ", "\x1b[3A").stdout)
	want := red + "preprod: revision 4 Failed" + plain + "\n" +
		red + "  db   Failed     template: line 3 nil …" + plain + "\n" +
		dim + "  api  Blocked    blocked by db" + plain + "\n"
	if got != want {
		t.Errorf("drew\n%q, want\n%q", got, want)
	}
	sh.env["NO_COLOR"] = "1"
	sh.run(1, "wait preprod").hides(red)
	sh.env["TERM"] = "dumb"
	sh.run(1, "wait preprod").hides("\x1b")
}

func TestTheBoardCountsDownBetweenReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		b := newBoard(painter{out: &out}, func() size { return size{80, 24} })
		b.update("preprod", client.Progress{Status: status("Progressing")})
		<-time.After(3500 * time.Millisecond)
		b.update("preprod", client.Progress{Status: status("Progressing"), Err: client.ErrUnreachable})
		<-time.After(1700 * time.Millisecond)
		b.close()
		if !strings.Contains(out.String(), "9m58s left") {
			t.Errorf("drew %q", out.String())
		}
		want := "preprod: revision 4 Progressing, 9m55s left\n  still trying: no reply from the server\n"
		if got := lastFrame(out.String()); got != want {
			t.Errorf("drew %q, want %q", got, want)
		}
	})
}

func TestAShortScreenKeepsWhatIsUnderWay(t *testing.T) {
	for rows, want := range map[int][]string{
		5: {"env", "a", "b", "c", "d"},
		4: {"env", "c", "d", "  and 2 more"},
		3: {"env", "c", "  and 3 more"},
		0: {"  and 5 more"},
	} {
		var got []string
		for _, l := range fit([]line{{"env", "Progressing"}, {"a", "Ready"}, {"b", "Ready"}, {"c", "Failed"}, {"d", "Waiting"}}, rows) {
			got = append(got, l.text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d rows show %q, want %q", rows, got, want)
		}
	}
}
