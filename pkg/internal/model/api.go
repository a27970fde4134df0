// Package model reads, merges, evaluates and checks documents.
package model

import (
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	MaxInputBytes  = 8 << 20
	DefaultTimeout = 15 * time.Minute
)

var errUnbuilt = errors.New("documents cannot be read yet")

type File struct {
	Name string
	Data []byte
}

type Problems []v1alpha1.Problem

func (Problems) Error() string { return errUnbuilt.Error() }

type Bundle struct {
	Stacks       []*Stack
	Environments []*Environment
	Clusters     []*Cluster
}

type Document struct{ Kind, Tenant, Name string }

type Stack struct{ Document }

type Environment struct {
	Document
	Stack              string
	StackVersion       int
	Cluster, Namespace string
	Timeout            time.Duration
	OnFailure          v1alpha1.OnFailure
	Protected          bool
}

type Cluster struct {
	Document
	Spec v1alpha1.ClusterSpec
}

var unbuilt = Problems{{Message: errUnbuilt.Error()}}

func ParseDuration(string) (time.Duration, error)                              { return 0, errUnbuilt }
func CheckName(string) error                                                   { return errUnbuilt }
func Parse(tenant string, files ...File) (*Bundle, Problems)                   { return &Bundle{}, unbuilt }
func (d *Document) JSON() []byte                                               { return nil }
func (d *Document) Digest() string                                             { return "" }
func (d *Document) Problem(field, format string, args ...any) v1alpha1.Problem { return unbuilt[0] }
func LocalCluster() *Cluster                                                   { return &Cluster{} }
func Resolve(s *Stack, e *Environment, c *Cluster, defaultTimeout time.Duration) (*Resolved, Problems) {
	return nil, unbuilt
}
func (b *Bundle) Resolve(defaultTimeout time.Duration) ([]*Resolved, Problems) { return nil, unbuilt }
func Keeps(before, mine, later *Resolved) bool                                 { return false }
func Suggest(got string, known []string) string                                { return "" }
