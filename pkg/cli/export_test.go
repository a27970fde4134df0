package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestExportedFilesApplyInOrder(t *testing.T) {
	sh := connected(t)
	sh.run(2, "export").complains("there are no documents to export")
	sh.run(0, "apply -f -", both)
	sh.run(0, "suspend preprod")
	stream := sh.run(0, "export").complains("Warning: environment default/preprod is suspended").stdout
	sh.run(0, "diff -f - --exit-code", stream).prints("Nothing would change.")

	for minor := range 10 {
		sh.run(0, "apply -f -", strings.Replace(shop, "1.0.0", fmt.Sprintf("2.%d.0", minor), 1))
	}
	sh.run(0, "apply -f -", strings.Replace(preprod, "stack: shop", "stack: shop, stackVersion: 2", 1))
	sh.run(0, "export").complains("left out are version 2 of the stack")
	sh.run(0, "resume preprod")
	sh.run(2, "export").prints().complains("--dir FOLDER")
	dir := filepath.Join(t.TempDir(), "copy")
	sh.run(0, "export -A --dir "+dir).mentions("Wrote 11 files")
	sh.run(2, "export -A --dir "+dir).complains("is not empty")

	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	t.Run("elsewhere", func(t *testing.T) {
		other := connected(t)
		for _, file := range files {
			other.run(0, "apply -f "+file)
		}
		other.run(0, "get envs").mentions("shop@2")
		other.run(0, "get stack shop --version 2").mentions("version: 2.0.0", `answer: "yes"`, `code: "004"`, "memory: null")
		other.run(0, "get stack shop").mentions("version: 2.9.0")
	})
}

func TestExportRefusesBadInput(t *testing.T) {
	sh := connected(t)
	for line, want := range map[string]string{
		"export preprod":                "together with --flux",
		"export --flux":                 "together with --flux",
		"export preprod --flux -A":      "neither --dir nor --all-tenants",
		"export preprod --flux --dir x": "neither --dir nor --all-tenants",
		"export preprod --flux":         `there is no environment "preprod"`,
	} {
		sh.run(2, line).prints().complains(want)
	}
}
