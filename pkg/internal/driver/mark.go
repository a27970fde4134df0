package driver

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Prefix starts all of our labels and annotations.
	Prefix                 = "stackbridge.dev/"
	annotationInstallation = Prefix + "installation"
	annotationEnvironment  = Prefix + "environment-uid"
	annotationRevision     = Prefix + "revision-id"
	// AnnotationCreator names the installation that made the namespace, which alone may delete it.
	AnnotationCreator = Prefix + "created-by"
)

// Mark says whose a namespace is, and which revision last wrote to it.
type Mark struct{ Installation, Environment, Revision string }

// MarkOf reads a namespace's mark.
func MarkOf(ns *corev1.Namespace) Mark {
	return Mark{ns.Annotations[annotationInstallation], ns.Annotations[annotationEnvironment], ns.Annotations[annotationRevision]}
}

// Complete reports whether no part is missing.
func (m Mark) Complete() bool { return m.Installation != "" && m.Environment != "" && m.Revision != "" }

// Made reports whether stackbridge created ns.
func Made(ns *corev1.Namespace) bool { return ns.Annotations[AnnotationCreator] != "" }

// Owner stands for a namespace, which may be nil, and its present mark.
func Owner(ns *corev1.Namespace) string {
	if ns == nil {
		return "absent"
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", ns.UID, MarkOf(ns)))
	return fmt.Sprintf("%x", sum[:12])
}

// Namespace reads a namespace, which is nil if there is none.
func Namespace(ctx context.Context, from client.Reader, name string) (*corev1.Namespace, error) {
	return Get(ctx, from, client.ObjectKey{Name: name}, &corev1.Namespace{})
}

// Annotations are how a namespace carries m.
func (m Mark) Annotations() map[string]string {
	return map[string]string{annotationInstallation: m.Installation, annotationEnvironment: m.Environment, annotationRevision: m.Revision}
}

// SameEnvironment reports whether two marks differ at most in their revision.
func (m Mark) SameEnvironment(other Mark) bool {
	return m.Installation == other.Installation && m.Environment == other.Environment
}
