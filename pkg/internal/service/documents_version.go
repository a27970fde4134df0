package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// anyVersion matches the resource versions that an installation or Kubernetes gives out.
var anyVersion = regexp.MustCompile(`^([0-9a-f]{8}-[0-9a-f]{16}|\d+)$`)

// versionPrefix starts each resource version of one document in this installation.
func (s *Service) versionPrefix(ref Ref) string {
	return digest(fmt.Appendln(nil, s.store.Installation(), ref.Kind, ref.Tenant, ref.Name))[:8] + "-"
}

// resourceVersion stands for a stored document, and for the overrides that an edit of it can drop.
func (s *Service) resourceVersion(ctx context.Context, tx *store.Tx, ref Ref, stored []byte) (string, error) {
	content := bytes.Clone(stored)
	if ref.Kind == v1alpha1.KindEnvironment {
		env, err := tx.Environment(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return "", err
		}
		for _, o := range env.Overrides {
			content = fmt.Appendf(content, "\n%q %s", o.Path, o.Value)
		}
	}
	return s.versionPrefix(ref) + digest(content)[:16], nil
}

// checkVersion refuses a printed copy that would undo what has been done since it was printed.
func (s *Session) checkVersion(ctx context.Context, tx *store.Tx, d *model.Document) error {
	ref, given := refOf(d), d.ResourceVersion()
	// One from Kubernetes, another installation or another name says nothing about this document.
	if given == "" || anyVersion.MatchString(given) && !strings.HasPrefix(given, s.versionPrefix(ref)) {
		return nil
	}
	refuse := func(message string) error { return fail(ErrConflict, "%s", d.VersionProblem(message)) }
	stored, err := lookUp(ctx, tx, ref, 0)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return refuse("it has been deleted since this copy was printed; to create it again, remove this line")
	case err != nil || bytes.Equal(stored, d.JSON()):
		return err
	}
	present, err := s.resourceVersion(ctx, tx, ref, stored)
	if err != nil || given == present {
		return err
	}
	return refuse("it has changed since this copy was printed, and applying the copy could undo that; " +
		"get it again and repeat your edit, or read stackbridge diff -f and remove this line")
}
