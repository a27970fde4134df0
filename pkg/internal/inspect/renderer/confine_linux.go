package renderer

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	niceness = 10
	// threads is more than the runtime needs for a child.
	threads = 8
)

// executable is this very program, even if its file has been replaced since.
func executable() (string, error) { return "/proc/self/exe", nil }

// containerMemory is the limit of this process's cgroup, or 0.
func containerMemory() int64 {
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			return limit
		}
	}
	return 0
}

// confine has the kernel refuse this process more memory, and any further file or socket.
func confine(memory int64) error {
	// These are courtesies to the server, which some sandboxes refuse. A priority reaches all threads only through their group.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	if syscall.Setpgid(0, 0) == nil {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, 0, niceness)
	}

	// The first timer opens the runtime's poller, which it could not do later.
	time.AfterFunc(time.Hour, func() {}).Stop()
	startThreads()
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages int64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	// RLIMIT_DATA would let one allocation of any size through, because Go maps it over a reservation.
	space := pages*int64(os.Getpagesize()) + memory
	return errors.Join(limit(syscall.RLIMIT_AS, space), limit(syscall.RLIMIT_NOFILE, 0), limit(syscall.RLIMIT_CORE, 0))
}

func limit(resource int, value int64) error {
	return syscall.Setrlimit(resource, &syscall.Rlimit{Cur: uint64(value), Max: uint64(value)})
}

// startThreads has the runtime make its threads now. In a build with cgo each reserves 72 MiB, which would else count against a job.
func startThreads() {
	var locked, done sync.WaitGroup
	locked.Add(threads)
	for range threads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()
}

// processorTime is what a process has used so far, and 0 for one that is gone.
func processorTime(pid int) time.Duration {
	// This is what clock_getcpuclockid gives.
	clock := int32(^pid<<3 | 2)
	var used unix.Timespec
	_ = unix.ClockGettime(clock, &used)
	return time.Duration(used.Nano())
}
