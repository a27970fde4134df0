package tools

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestInterruptedInstallationIsRedoneOnce(t *testing.T) {
	t.Setenv("SANDBOX_CACHE", t.TempDir())
	attempts := 0
	fill := func(dir string) error {
		// This fails if an earlier attempt's folder was left.
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		attempts++
		if attempts == 1 {
			return errors.New("interrupted")
		}
		return nil
	}
	for i, wantFailure := range []bool{true, false, false} {
		if _, err := (Installer{}).ensure(t.Context(), "tool", "a tool", fill); (err != nil) != wantFailure {
			t.Fatalf("call %d: %v", i+1, err)
		}
	}
	if attempts != 2 {
		t.Errorf("installed %d times, want 2", attempts)
	}
}

func TestDownloadNeedsThePublishedChecksum(t *testing.T) {
	checksum := &fstest.MapFile{Data: fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte("program")))}
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"good": {Data: []byte("program")}, "good.sha256": checksum,
		"changed": {Data: []byte("something else")}, "changed.sha256": checksum,
		"unlisted": {Data: []byte("program")},
	}))
	defer server.Close()
	for name, want := range map[string]bool{"good": true, "changed": false, "unlisted": false} {
		path := filepath.Join(t.TempDir(), name)
		if err := downloadProgram(t.Context(), server.URL+"/"+name, path); (err == nil) != want || exists(path) != want {
			t.Errorf("%s: error %v, saved %t", name, err, exists(path))
		}
	}
}
