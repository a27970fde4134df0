// Command style checks the Go files under the given folders for what golangci-lint has no rule for:
// that a line has one effect, and that no call takes a boolean whose meaning a reader must look up.
package main

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

func main() {
	files, failed := token.NewFileSet(), false
	visit := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution|parser.ParseComments)
		if err != nil {
			return err
		}
		for _, fault := range check(files, file) {
			fmt.Println(fault)
			failed = true
		}
		return nil
	}
	for _, root := range os.Args[1:] {
		if err := filepath.WalkDir(root, visit); err != nil {
			log.Fatal(err)
		}
	}
	if failed {
		os.Exit(1)
	}
}
