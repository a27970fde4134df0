package proc

import "os"

// WorkDirPrefix starts the name of every WorkDir.
const WorkDirPrefix = "stackbridge-sandbox-"

// WorkDir makes a temporary folder that other users may pass through but not
// list, because PostgreSQL may run as one of them.
func WorkDir() (string, error) {
	dir, err := os.MkdirTemp("", WorkDirPrefix)
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o711)
}
