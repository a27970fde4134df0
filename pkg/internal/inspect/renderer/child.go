package renderer

import (
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	_ "time/tzdata" // Templates name time zones, and a child can open no file.

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// marker is a child's only variable. Its value is the limit on memory.
	marker = "STACKBRIDGE_RENDERER"

	// maxStack ends a recursion of tpl, which Helm does not bound, before it has used up the memory.
	maxStack = 8 * mib
)

// Main makes this process a child if a Renderer has started it, and then never returns. Otherwise it does nothing.
// It belongs first in cli.Run, and in the TestMain of a package whose tests render.
func Main() {
	memory, err := strconv.ParseInt(os.Getenv(marker), 10, 64)
	if err != nil {
		return
	}
	c := &child{to: gob.NewEncoder(os.Stdout), from: make(chan toChild)}
	go c.listen(gob.NewDecoder(os.Stdin))
	stderr := os.Stderr
	if err := isolate(memory); err != nil {
		fmt.Fprintln(stderr, "set limits:", err)
		os.Exit(1)
	}
	c.send(fromChild{})
	for message := range c.from {
		c.send(fromChild{Output: c.render(*message.Job).encode()})
	}
	// If it were collected, it would be closed, and the runtime's last words lost.
	runtime.KeepAlive(stderr)
}

func isolate(memory int64) error {
	// The libraries' warnings would get into the messages, or be taken for last words.
	nowhere, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	os.Stdout = nowhere
	os.Stderr = nowhere
	slog.SetDefault(slog.New(slog.DiscardHandler))
	http.DefaultTransport = offline{}

	runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), 2))
	debug.SetMaxStack(maxStack)
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(memory * 2 / 3)
	return confine(memory)
}

// child is a child, as it sees itself.
type child struct {
	to   *gob.Encoder
	from chan toChild
	// artifacts is all that outlasts a job. No job changes what is in it.
	artifacts artifacts
}

// listen ends the process when the server has gone, even in the middle of a job.
func (c *child) listen(from *gob.Decoder) {
	for {
		var message toChild
		if from.Decode(&message) != nil {
			os.Exit(0)
		}
		c.from <- message
	}
}

func (c *child) send(message fromChild) {
	if c.to.Encode(message) != nil {
		os.Exit(0)
	}
}

func (c *child) ask(message fromChild) ([]byte, error) {
	c.send(message)
	reply := <-c.from
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.Data, nil
}

func (c *child) render(job Job) output {
	var out output
	if err := c.renderInto(&out, job); err != nil {
		return output{Version: out.Version, Varies: out.Varies, Failure: describe(err)}
	}
	return out
}

func (c *child) renderInto(out *output, job Job) (err error) {
	defer func() {
		// Helm and kustomize panic on some malformed input.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("rendering has failed: %v", cause)
		}
	}()
	var meta metav1.TypeMeta
	if err := json.Unmarshal(job.Release, &meta); err != nil {
		return fmt.Errorf("read the release: %w", err)
	}
	switch meta.Kind {
	case helmv2.HelmReleaseKind:
		return c.helm(out, job)
	case kustomizev1.KustomizationKind:
		return c.kustomize(out, job)
	}
	return fmt.Errorf("only a HelmRelease or a Kustomization can be rendered, and not kind %q", meta.Kind)
}
