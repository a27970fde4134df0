package renderer

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func BenchmarkPodinfo(b *testing.B) {
	checkout := os.Getenv("SANDBOX_PODINFO")
	if checkout == "" {
		b.Skip("SANDBOX_PODINFO is not set")
	}
	for folder, newJob := range map[string]func(files, string) Job{"charts/podinfo": chartJob, "kustomize": overlayJob} {
		b.Run(folder, func(b *testing.B) {
			content := files{}
			source := os.DirFS(filepath.Join(checkout, folder))
			must(0, fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					content[name] = string(must(fs.ReadFile(source, name)))
				}
				return err
			}))
			artifact := newJob(content, "{}").Artifact
			job := newJob(nil, "targetNamespace: NAMESPACE")
			job.Artifact = artifact
			template := job.Release

			r := own(b, patient)
			for i := 0; b.Loop(); i++ {
				job.Release = bytes.Replace(template, []byte("NAMESPACE"), fmt.Append(nil, "n", i), 1)
				succeeds(b, r, job, nil)
			}
			child := r.pool.idle[0]
			r.Close()
			spent := child.cmd.ProcessState.UserTime() + child.cmd.ProcessState.SystemTime()
			b.ReportMetric(spent.Seconds()*1000/float64(b.N), "child-cpu-ms/op")
		})
	}
}
