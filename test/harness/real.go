package harness

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// StartReal starts a rig with the real node, in a process for which sandbox.Isolated is true.
// The image of the test sources, example.com/app, is sandbox.Busybox there. Its tags v1 to v3 each serve their own name.
func StartReal(ctx context.Context) (*Rig, error) {
	r, err := start(ctx, sandbox.Options{RealNode: true, Progress: os.Stderr})
	if err != nil {
		return nil, err
	}
	if err := r.pushApp(ctx); err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	return r, nil
}

func (r *Rig) pushApp(ctx context.Context) error {
	image, err := sandbox.Busybox(ctx)
	if err != nil {
		return err
	}
	for _, tag := range []string{"v1", "v2", "v3"} {
		image.Texts["/www/index.html"] = tag
		if err := r.PushImage(ctx, "example.com/app:"+tag, image); err != nil {
			return err
		}
	}
	return nil
}

// ServiceURL leads to a port of one of the namespace's Services, on the real node.
func (e *Env) ServiceURL(service string, port int) string {
	e.tb.Helper()
	return "http://" + e.Kubectl("get", "service", service, "--output=jsonpath={.spec.clusterIP}") + ":" + strconv.Itoa(port)
}

// AwaitAnswer waits until a URL answers with the text. kube-proxy learns of a Pod a little after it is ready.
func (e *Env) AwaitAnswer(url, text string) {
	e.tb.Helper()
	// A connection that is kept would stay with one Pod.
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	Eventually(e.tb, url+" to answer "+text, func() bool {
		response, err := client.Get(url)
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		return err == nil && strings.Contains(string(body), text)
	})
}
