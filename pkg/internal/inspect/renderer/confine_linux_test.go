package renderer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestChildIsConfined(t *testing.T) {
	folder := fmt.Sprint("/proc/", warm(t, own(t, patient)).cmd.Process.Pid)
	read := func(file string) string { return string(must(os.ReadFile(file))) }

	equal(t, read(folder+"/environ"), marker+"=268435456\x00")
	equal(t, read(folder+"/oom_score_adj"), "1000\n")
	equal(t, regexp.MustCompile(`Max open files +0 +0 `).MatchString(read(folder+"/limits")), true)
	for _, thread := range must(filepath.Glob(folder + "/task/*/stat")) {
		var nice int
		must(fmt.Sscan(strings.Fields(read(thread))[18], &nice))
		equal(t, nice >= niceness, true)
	}
}

func TestKilledChildFailsOnlyItsJob(t *testing.T) {
	r := own(t, patient)
	child := warm(t, r)
	fails(t, r, chartJob(saying(`{{ lookup "v1" "Pod" "a" "b" }}`), "{}"), func(context.Context, Query) (json.RawMessage, error) {
		child.kill()
		return nil, nil
	}, "rendering was killed")
	works(t, r)
}

func TestBusyChildDiesWithItsServer(t *testing.T) {
	const role = "RENDERER_TEST_SERVER"
	if os.Getenv(role) != "" {
		child := warm(t, shared)
		ended := spinning(t.Context(), shared)
		fmt.Println(child.cmd.Process.Pid)
		t.Fatal(<-ended)
	}

	server := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = append(os.Environ(), role+"=1")
	out := must(server.StdoutPipe())
	must(0, server.Start())
	var pid int
	must(fmt.Fscan(out, &pid))
	child := must(unix.PidfdOpen(pid, 0))
	defer unix.Close(child)

	must(0, server.Process.Kill())
	_ = server.Wait()
	for {
		ended, err := unix.Poll([]unix.PollFd{{Fd: int32(child), Events: unix.POLLIN}}, int(time.Minute.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			equal(t, ended, 1)
			return
		}
	}
}

func TestProcessorTimeIsThatOfAllThreads(t *testing.T) {
	var usage unix.Rusage
	if err := unix.Getrusage(unix.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	if got, least := processorTime(os.Getpid()), time.Duration(usage.Utime.Nano()); got <= 0 || got < least {
		t.Errorf("got %s, want at least %s", got, least)
	}
}
