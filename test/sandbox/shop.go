package sandbox

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// PushShopImages makes and pushes all images that the shop in dir runs on the real node. It reports each push.
func (s Sources) PushShopImages(ctx context.Context, dir string, report io.Writer) (err error) {
	images := map[string]Image{}
	if images["postgres:18"], err = PostgresImage(ctx); err != nil {
		return err
	}
	if images["valkey/valkey:9"], err = ValkeyImage(ctx); err != nil {
		return err
	}
	work := newScratch(ctx)
	defer work.remove()
	for _, version := range []string{"1.0", "1.1"} {
		program := filepath.Join(work.dir, "shop-"+version)
		work.do(func() error {
			build := exec.CommandContext(ctx, "go", "-C", dir, "build", "-trimpath",
				"-ldflags=-s -X=main.version="+version, "-o", program, "./app")
			build.Env = append(os.Environ(), "CGO_ENABLED=0")
			_, err := proc.Output(build)
			return err
		})
		for _, service := range []string{"web", "api", "worker"} {
			images["registry.example.com/shop/"+service+":"+version] = Image{
				Files: map[string]string{"/shop": program}, Entrypoint: []string{"/shop"}, Cmd: []string{service}, User: "65534",
			}
		}
	}
	if work.err != nil {
		return work.err
	}
	for _, reference := range slices.Sorted(maps.Keys(images)) {
		if err := s.PushImage(ctx, reference, images[reference]); err != nil {
			return err
		}
		fmt.Fprintln(report, "Pushed the image", reference)
	}
	return nil
}
