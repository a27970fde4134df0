package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// PushChart pushes the chart in dir to oci://<Registry>/<repository>/<chart name>.
// A version other than "" replaces the chart's. The same files give the same digest.
func (s Sources) PushChart(ctx context.Context, dir, repository, version string) error {
	work := newScratch(ctx)
	defer work.remove()
	work.run("helm", "push", "--plain-http", packageChart(work, dir, version), "oci://"+path.Join(s.Registry, repository))
	return work.err
}

// PublishChart adds the chart in dir to the Helm repository at <Charts>/<repository>.
// A version other than "" replaces the chart's.
func (s Sources) PublishChart(ctx context.Context, dir, repository, version string) error {
	work := newScratch(ctx)
	defer work.remove()
	archive := packageChart(work, dir, version)
	if work.err != nil {
		return work.err
	}
	content, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	url := s.Charts + path.Join("/", repository, filepath.Base(archive))
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, bytes.NewReader(content))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("PUT %s: %s: %s", url, response.Status, reason)
	}
	return nil
}

// PushArtifact pushes dir as a Flux artifact to oci://<Registry>/<repository>:<tag>, and returns its digest.
func (s Sources) PushArtifact(ctx context.Context, dir, repository, tag string) (string, error) {
	work := newScratch(ctx)
	defer work.remove()
	work.add("artifact", dir)
	output := work.run("flux", "push", "artifact", "oci://"+path.Join(s.Registry, repository)+":"+tag, "--path=artifact",
		"--source=sandbox", "--revision="+tag, "--reproducible", "--insecure-registry", "--output=json")
	var pushed struct{ Digest string }
	work.do(func() error { return json.Unmarshal([]byte(output), &pushed) })
	return pushed.Digest, work.err
}

// packageChart returns the path of the chart's archive.
func packageChart(work *scratch, dir, version string) string {
	work.add("chart", dir)
	// Helm copies file times into the archive and its manifest, and so into the digest.
	fixTimes := func() error {
		return filepath.WalkDir(work.dir, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return os.Chtimes(path, time.Time{}, time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC))
		})
	}
	work.do(fixTimes)
	output := work.run("helm", "package", "chart", "--version="+version)
	work.do(fixTimes)
	return filepath.Join(work.dir, filepath.Base(output)) // the output ends in the path
}

// chartServer serves folders as Helm repositories. Putting an archive into one renews its index.
type chartServer struct {
	mu  sync.RWMutex
	dir string
}

func (c *chartServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPut {
		c.mu.RLock()
		defer c.mu.RUnlock()
		// File times are too coarse to tell that an index is unchanged.
		r.Header.Del("If-Modified-Since")
		http.FileServer(http.Dir(c.dir)).ServeHTTP(w, r)
		return
	}
	if !strings.HasSuffix(r.URL.Path, ".tgz") {
		http.Error(w, "a chart archive's name ends in .tgz", http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	file := filepath.Join(c.dir, path.Clean("/"+r.URL.Path))
	work := newScratch(r.Context())
	defer work.remove()
	work.do(func() error { return os.MkdirAll(filepath.Dir(file), 0o700) })
	work.do(func() error {
		archive, err := io.ReadAll(r.Body)
		if err != nil {
			return err
		}
		return os.WriteFile(file, archive, 0o600)
	})
	work.run("helm", "repo", "index", filepath.Dir(file))
	if work.err != nil {
		http.Error(w, work.err.Error(), http.StatusInternalServerError)
	}
}
