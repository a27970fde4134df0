package service_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

var (
	shopRef = service.Ref{Kind: v1alpha1.KindStack, Tenant: "default", Name: "shop"}
	devRef  = service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"}
)

// printed is what get prints.
func (f fixture) printed(ref service.Ref, version int) string {
	f.Helper()
	stored, err := f.Document(f.Context(), ref, version)
	f.must(err)
	return string(model.WithResourceVersion(stored.JSON, stored.ResourceVersion))
}

func TestAnOutdatedCopyIsRefused(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "timeout: 1m")+document("Cluster", "edge", "tenants: [one]"), "dev:1+")
	for ref, edits := range map[service.Ref][3]string{
		shopRef: {"1.0.0", "2.0.0", "3.0.0"},
		devRef:  {`"1m"`, `"2m"`, `"3m"`},
		{Kind: v1alpha1.KindCluster, Name: "edge"}: {`"one"`, `"two"`, `"three"`},
	} {
		copied := f.printed(ref, 0)
		theirs, mine := strings.Replace(copied, edits[0], edits[1], 1), strings.Replace(copied, edits[0], edits[2], 1)
		f.must(second(f.try(theirs, false)))
		again, err := f.try(theirs, false)
		f.must(err)
		if again.Documents[0].Action != v1alpha1.ActionNone {
			t.Errorf("%s: the same copy again gives %+v", ref, again.Documents)
		}
		for _, outdated := range []string{copied, mine} {
			f.fails(second(f.try(outdated, false)), service.ErrConflict, "all.yaml:1:", "metadata.resourceVersion", "has changed since")
		}
		f.contains(f.printed(ref, 0), edits[1])
	}
	if stored := f.storedDocument("dev"); strings.Contains(stored, "resourceVersion") {
		t.Errorf("stored %s", stored)
	}
}

func TestACopyDropsNoValueThatWasSetSince(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "parameters: {a: 1}"), "dev:1+")
	copied := f.printed(devRef, 0)
	f.set("a=5")
	f.apply(copied, "dev:2")
	f.fails(second(f.try(strings.Replace(copied, `"a":1`, `"a":2`, 1), false)), service.ErrConflict, "has changed since")
	f.overrides("a=5")
}

func TestACopyBringsBackNothingThatWasDeleted(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1), "")
	copied := f.printed(shopRef, 0)
	f.must(f.Delete(f.Context(), shopRef, ""))
	f.fails(second(f.try(copied, false)), service.ErrConflict, "has been deleted", "remove this line")
}

func TestAVersionBindsOnlyItsOwnDocument(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1), "")
	f.apply(shop(v2)+env("dev", "")+env("other", "timeout: 1m"), "dev:1+ other:1+")
	f.apply(f.printed(shopRef, 1), "dev:2+ other:2+")
	f.apply(strings.Replace(f.printed(devRef, 0), `"name":"dev"`, `"name":"other"`, 1), "other:3+")
	f.apply(strings.Replace(env("dev", "timeout: 2m"), "name: dev", `name: dev, resourceVersion: "4711"`, 1), "dev:3+")
	f.fails(second(f.try(strings.Replace(env("dev", ""), "name: dev", "name: dev, resourceVersion: mangled", 1), false)),
		service.ErrConflict)

	elsewhere := f
	elsewhere.svc = service.New(storetest.Open(t), service.Options{})
	elsewhere = elsewhere.holding(v1alpha1.RoleDeployer)
	elsewhere.apply(shop(v2), "")
	elsewhere.apply(f.printed(shopRef, 0), "")
}
