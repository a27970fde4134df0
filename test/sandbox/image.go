package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
	"github.com/stackbridge/stackbridge/test/sandbox/internal/tools"
)

// Image describes a container image that is made from local files. The keys of its maps are paths in the image.
// Root owns all, anybody may read it, and anybody may write to /tmp.
type Image struct {
	// Files are local files or whole folders. A conda prefix works only at its own path.
	Files map[string]string
	// Programs are local programs, which come with the shared libraries that they need.
	Programs map[string]string
	// Texts are the contents of files. One that starts with #! can be run.
	Texts map[string]string
	// Links are the targets of symbolic links.
	Links map[string]string

	Entrypoint, Cmd, Env []string
	// User must be a number where a Pod has runAsNonRoot.
	User string
	// StopSignal is SIGTERM by default.
	StopSignal string
}

// Busybox is an image with a shell and the usual commands in /bin. Unless a Pod gives it arguments or a command, it serves /www
// on port 8080. Arguments run under an init process, so that they end at once when the Pod is deleted. All its maps can be added to.
func Busybox(ctx context.Context) (Image, error) {
	image := Image{
		Files: map[string]string{}, Programs: map[string]string{}, Links: map[string]string{},
		Texts:      map[string]string{"/www/index.html": "ok\n"},
		Entrypoint: []string{"/bin/catatonit", "-g", "--"}, Cmd: []string{"httpd", "-f", "-p", "8080", "-h", "/www"}, User: "65534",
	}
	for _, program := range []string{"busybox", "catatonit"} {
		path, err := tools.System(program)
		if err != nil {
			return Image{}, err
		}
		image.Programs["/bin/"+program] = path
	}
	commands, err := proc.Output(exec.CommandContext(ctx, image.Programs["/bin/busybox"], "--list"))
	for command := range strings.FieldsSeq(commands) {
		if command != "busybox" {
			image.Links["/bin/"+command] = "busybox"
		}
	}
	return image, err
}

// Build makes the image, for this machine's architecture.
func (i Image) Build(ctx context.Context) (v1.Image, error) {
	archive, err := i.archive(ctx)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: i.Entrypoint, Cmd: i.Cmd, Env: i.Env, User: i.User, StopSignal: i.StopSignal},
	})
	if err != nil {
		return nil, err
	}
	base = mutate.ConfigMediaType(mutate.MediaType(base, types.OCIManifestSchema1), types.OCIConfigJSON)
	// Compressing would take longer than all else that is done with the image.
	return mutate.AppendLayers(base, static.NewLayer(archive, types.OCIUncompressedLayer))
}

// PushImage builds an image and pushes it, as Push does.
func (s Sources) PushImage(ctx context.Context, reference string, image Image) error {
	built, err := image.Build(ctx)
	if err != nil {
		return fmt.Errorf("building %s: %w", reference, err)
	}
	return s.Push(ctx, reference, built)
}

// Push puts a v1.Image or a v1.ImageIndex where the real node looks for a reference such as registry.example.com/shop/api:1.0.
// That is the same path in Registry, whatever the host.
func (s Sources) Push(ctx context.Context, reference string, image remote.Taggable) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	registry, err := name.NewRegistry(s.Registry, name.Insecure)
	if err != nil {
		return err
	}
	return remote.Push(registry.Repo(tag.RepositoryStr()).Tag(tag.TagStr()), image, remote.WithContext(ctx))
}
