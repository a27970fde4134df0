package dist_test

import (
	"crypto/x509"
	"debug/buildinfo"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestImage(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	says(t, exec.Command("make", "-C", checkout, "image", "VERSION="+version, "DIST="+out), "Wrote")
	index := archivedImage(t, out)
	harness.Check(t, validate.Index(index))

	t.Run("each platform has its own binary", func(t *testing.T) {
		for _, architecture := range []string{"amd64", "arm64"} {
			build, err := buildinfo.ReadFile(filepath.Join(unpack(t, imageFor(t, index, architecture)), "usr/local/bin/stackbridge"))
			harness.Check(t, err)
			if text := build.String(); !strings.Contains(text, "GOARCH="+architecture) || strings.Contains(text, "go-containerregistry") {
				t.Errorf("want a binary for %s, with none of the code that builds images:\n%s", architecture, text)
			}
		}
	})

	t.Run("it trusts the public authorities", func(t *testing.T) {
		roots := read(t, unpack(t, imageFor(t, index, "amd64")), "etc/ssl/certs/ca-certificates.crt")
		if count := strings.Count(string(roots), "BEGIN CERTIFICATE"); count < 50 || !x509.NewCertPool().AppendCertsFromPEM(roots) {
			t.Errorf("Go cannot read the %d certificates, or they are too few", count)
		}
	})

	t.Run("the Dockerfile builds the same", func(t *testing.T) {
		wantConfig, wantFiles := followDockerfile(t)
		made := imageFor(t, index, runtime.GOARCH)
		if got := must(made.ConfigFile())(t).Config; !reflect.DeepEqual(got, wantConfig) {
			t.Errorf("make image has\n%+v\nand the Dockerfile\n%+v", got, wantConfig)
		}
		if got := list(t, mutate.Extract(made)); !slices.Equal(got, wantFiles) {
			t.Errorf("make image has\n%s\nand the Dockerfile\n%s", strings.Join(got, "\n"), strings.Join(wantFiles, "\n"))
		}
	})

	t.Run("a later push from another folder has the same digest", func(t *testing.T) {
		private := newPrivateRegistry(t)
		private.signIn(t)
		cmd := private.make(t, "image", "PUSH=1")
		cmd.Dir = copyOfCheckout(t, "Makefile", "LICENSE", "go.mod", "go.sum", "charts", "cmd", "migrations", "pkg", "tools")
		cmd.Env = append(cmd.Env, "TZ=Asia/Tokyo", "GOFLAGS=-tags=netgo", "GOARM64=v9.0")
		want := must(index.Digest())(t)
		says(t, cmd, "Pushed "+private.image+":"+version+"@"+want.String())
		if got := private.get(t, "").Digest; got != want {
			t.Errorf("the registry has %s, and the archive %s", got, want)
		}
	})
}

func TestPushingTheBundleNeedsTheUsersLogin(t *testing.T) {
	t.Parallel()
	private := newPrivateRegistry(t)
	refuses(t, private.make(t, "push-bundle"), "helm registry login "+private.host)
	private.signIn(t)
	says(t, private.make(t, "push-bundle"), "Pushed "+private.image+"-bundle:"+version)

	bundle := must(private.get(t, "-bundle").Image())(t)
	checkBundle(t, unpack(t, bundle), private.image)
	if labels := must(bundle.ConfigFile())(t).Config.Labels; labels["operators.operatorframework.io.bundle.package.v1"] != "stackbridge" {
		t.Errorf("OLM cannot tell the package from the labels %v", labels)
	}
}

// archivedImage reads the archive in a folder of "make image" or "make dist".
func archivedImage(t *testing.T, dist string) v1.ImageIndex {
	t.Helper()
	dir := t.TempDir()
	says(t, exec.Command("tar", "-xf", filepath.Join(dist, "stackbridge-image-"+version+".tar"), "-C", dir), "")
	top := must(layout.ImageIndexFromPath(dir))(t)
	entries := must(top.IndexManifest())(t).Manifests
	if len(entries) != 1 || entries[0].Annotations["org.opencontainers.image.ref.name"] != version {
		t.Fatalf("want one image, named for the version: %+v", entries)
	}
	return must(top.ImageIndex(entries[0].Digest))(t)
}

func imageFor(t *testing.T, index v1.ImageIndex, architecture string) v1.Image {
	t.Helper()
	for _, entry := range must(index.IndexManifest())(t).Manifests {
		if entry.Platform.String() == "linux/"+architecture {
			return must(index.Image(entry.Digest))(t)
		}
	}
	t.Fatalf("there is no image for linux/%s", architecture)
	return nil
}

func unpack(t *testing.T, image v1.Image) (dir string) {
	t.Helper()
	dir = t.TempDir()
	cmd := exec.Command("tar", "-xf", "-", "-C", dir)
	cmd.Stdin = mutate.Extract(image)
	says(t, cmd, "")
	return dir
}

// copyOfCheckout copies these files and folders, which get new times.
func copyOfCheckout(t *testing.T, names ...string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for _, name := range names {
		if must(os.Stat(filepath.Join(checkout, name)))(t).IsDir() {
			harness.Check(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(checkout, name))))
		} else {
			harness.Check(t, os.WriteFile(filepath.Join(dir, name), read(t, checkout, name), 0o600))
		}
	}
	return dir
}

var login = authn.Basic{Username: "publisher", Password: "example"}

// A privateRegistry lets in only the login. Logins are kept in a folder of the test's own.
type privateRegistry struct{ host, image, logins string }

func newPrivateRegistry(t *testing.T) privateRegistry {
	open := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != login.Username || password != login.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		open.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	return privateRegistry{host: host, image: host + "/platform/stackbridge", logins: t.TempDir()}
}

// signIn does as docs/install.md says. The entry for another host keeps helm from using the system's credential store.
func (r privateRegistry) signIn(t *testing.T) {
	t.Helper()
	file := filepath.Join(r.logins, "config.json")
	harness.Check(t, os.WriteFile(file, []byte(`{"auths": {"registry.example.com": {}}}`), 0o600))
	says(t, exec.Command(must(sandbox.Tool(t.Context(), "helm"))(t), "registry", "login", r.host, "--registry-config", file,
		"--plain-http", "--username", login.Username, "--password", login.Password), "Login Succeeded")
}

func (r privateRegistry) make(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "make", append(args, "IMAGE="+r.image, "VERSION="+version)...)
	cmd.Dir = checkout
	cmd.Env = append(os.Environ(), "DOCKER_CONFIG="+r.logins)
	return cmd
}

func (r privateRegistry) get(t *testing.T, suffix string) *remote.Descriptor {
	t.Helper()
	return must(remote.Get(must(name.NewTag(r.image+suffix+":"+version))(t), remote.WithAuth(&login)))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		harness.Check(t, err)
		return value
	}
}
