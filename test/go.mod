module github.com/stackbridge/stackbridge/test

go 1.26.0

require github.com/gofrs/flock v0.13.2

require (
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sys v0.50.0 // indirect
)
