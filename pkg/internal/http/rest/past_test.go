package rest

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (f *fixture) viewer() string {
	created, err := f.client().CreateToken(f.t.Context(), "pay", v1alpha1.TokenRequest{Name: "reader", Role: v1alpha1.RoleViewer})
	if err != nil {
		f.t.Fatal(err)
	}
	return created.Secret
}

func TestAPastEnvironmentIsMaskedForAViewer(t *testing.T) {
	f := withSecrets(t)
	viewer, path := f.viewer(), "GET "+ours+"/environments/preprod?"
	now := url.QueryEscape(time.Now().In(time.FixedZone("", 3600)).Format(time.RFC3339Nano))
	for _, c := range []struct{ query, picked, secret string }{
		{"revision=1", "1@1", "s3cr3t-given"}, {"revision=3", "3@2", "s3cr3t-set"}, {"at=" + now, "3@2", "s3cr3t-set"},
	} {
		whole, shown := f.as(token, path+c.query, ""), f.as(viewer, path+c.query, "")
		picked := shown.Header().Get(v1alpha1.HeaderRevision) + "@" + shown.Header().Get(v1alpha1.HeaderStackVersion)
		if picked != c.picked || !strings.Contains(whole.Body.String(), c.secret) {
			t.Errorf("%s gives %s, and %s", c.query, picked, whole.Body)
		}
		if body := shown.Body.String(); strings.Contains(body, "s3cr3t") || !strings.Contains(body, sensitive.Mask) ||
			shown.Header().Get("ETag") == whole.Header().Get("ETag") {
			t.Errorf("%s shows a viewer %v %s", c.query, shown.Header(), body)
		}
	}
	for _, bad := range []string{"revision=0", "revision=x", "revision=99999999999", "at=yesterday", "revision=1&at=" + now} {
		if reply := f.as(token, path+bad, ""); reply.Code/100 != 4 {
			t.Errorf("%s gives %d %s", bad, reply.Code, reply.Body)
		}
	}
}

func TestTheClientTakesNoPresentDocumentForAPastOne(t *testing.T) {
	f := withSecrets(t)
	_, err := f.client().Get(t.Context(), client.Ref{Kind: v1alpha1.KindStack, Tenant: "pay", Name: "shop"}, client.GetOptions{Revision: 1})
	if err == nil {
		t.Error("a stack is given by a revision")
	}
}

func TestACoveredValueIsMaskedThoughNoRevisionHasIt(t *testing.T) {
	f := withSecrets(t)
	err := f.store.Edit(t.Context(), func(tx *store.Tx) error {
		env, err := tx.Environment(t.Context(), "pay", "preprod")
		if err != nil {
			return err
		}
		o := &env.Overrides[0]
		o.Covers = &v1alpha1.Override{Path: o.Path, Value: v1alpha1.Value(`"s3cr3t-promoted"`), Cause: v1alpha1.CausePromote}
		return tx.SetOverrides(t.Context(), env, env.Overrides)
	})
	shown := f.as(f.viewer(), "GET "+ours+"/environments/preprod/status", "").Body.String()
	if err != nil || !strings.Contains(shown, `"covers"`) || strings.Contains(shown, "s3cr3t") {
		t.Errorf("a viewer is shown %s, %v", shown, err)
	}
}
