package store_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestStoredContentsGiveWhatRunsAndTheOrderOfImages(t *testing.T) {
	t.Parallel()
	config := schemaWithoutPlans(t)
	storetest.Exec(t, config, `INSERT INTO stacks VALUES ('default', 'shop', 1)`,
		`INSERT INTO environments (tenant, name, stack, cluster, namespace, document, last_revision, active_revision)
		VALUES ('default', 'dev', 'shop', 'local', 'dev', '{}', 3, 3)`, `
		INSERT INTO revisions (environment, number, contents, requested_at, document, stack_version, cluster_document, digest,
			cause, requested_by, deadline, on_failure, updates, restores, sparing, protected, allow_replace, releases, pins)
		SELECT uid, number, contents::json, to_timestamp(number), '{}', 1, '{}', '',
			'', '', now(), '', '', 0, false, false, false, '{}', '[]'
		FROM environments, (VALUES (1, '{}'), (2, '{"nodes": {"a": {"component": "api", "images": ["api:rc9"], "hosts": ["\u0000"]}}}'),
			(3, '{"nodes": {"a": {"component": "api", "images": ["api:rc10", "job"], "runs": {"lasting": ["api:rc10"]}}, "b": {}}}')
		) AS _(number, contents)`)
	s := value(storetest.Prepare(t, config))
	same(t, firstReleases(t, s, "api:rc9", "api:rc10", "job"), map[string]int64{"api api:rc9": 2, "api api:rc10": 3})
	same(t, storetest.Exec(t, config, `SELECT ran::text FROM periods WHERE component = 'api'`), []string{`{"images": ["api:rc10"]}`})
}

// firstReleases gives the second of each, by its component and version.
func firstReleases(t *testing.T, s *store.Store, versions ...string) map[string]int64 {
	seconds := map[string]int64{}
	for _, r := range value(store.Read(t.Context(), s, func(tx *store.Tx) ([]store.FirstRelease, error) {
		return tx.FirstReleases(t.Context(), "default", "shop", versions)
	})) {
		seconds[r.Component+" "+r.Version] = r.ReleasedAt.Unix()
	}
	return seconds
}

// longImage does not fit into an index, even compressed.
func longImage() string {
	parts := make([]string, 200)
	for i := range parts {
		parts[i] = rand.Text()
	}
	return "api:" + strings.Join(parts, "")
}

// oldRevision is the statement that gives an environment a revision before the upgrade. Its number is the second of its request.
func oldRevision(environment string, number int, plan, contents string) string {
	return fmt.Sprintf(`
		INSERT INTO revisions (environment, number, plan, contents, requested_at, ready_at, document, stack_version, cluster_document,
			digest, cause, requested_by, deadline, on_failure, updates, restores, sparing, protected, allow_replace, releases, pins)
		SELECT uid, %[2]d, '%[3]s', '%[4]s', to_timestamp(%[2]d), to_timestamp(%[2]d), '{}', 1, '{}',
			'', '', '', now(), '', '', 0, false, false, false, '{}', '[]'
		FROM environments WHERE name = '%[1]s'`, environment, number, plan, contents)
}

func TestStoredPlansGiveTheOrderOfChartsAndSources(t *testing.T) {
	t.Parallel()
	plan := func(chart string) string {
		return `{"nodes": [
			{"id": "HelmChart/tracker", "stage": 20, "tracks": {"source": "charts"}, "spec": {"spec": {"version": "1.x"}}},
			{"id": "HelmChart/api", "stage": 20, "spec": {"spec": {"version": "` + chart + `"}}},
			{"id": "HelmRelease/api", "stage": 30, "component": "api", "after": ["HelmChart/tracker", "HelmChart/api"], "spec": "\u0000"},
			{"id": "GitRepository/git", "stage": 20, "spec": {"spec": {"ref": {"branch": "main", "commit": "0123456789abcdef"}}}},
			{"id": "HelmChart/web", "stage": 20, "after": ["GitRepository/git"], "spec": {"spec": {"version": "*"}}},
			{"id": "HelmRelease/web", "stage": 30, "component": "web", "after": ["HelmRelease/api", "HelmChart/web"]}]}`
	}
	config, image := schemaWithoutPlans(t), longImage()
	storetest.Exec(t, config, `INSERT INTO stacks VALUES ('default', 'shop', 1)`,
		`INSERT INTO environments (tenant, name, stack, cluster, namespace, document, last_revision, active_revision)
		VALUES ('default', 'dev', 'shop', 'local', 'dev', '{}', 3, 3), ('default', 'prod', 'shop', 'local', 'prod', '{}', 4, 4)`,
		oldRevision("dev", 1, `{"nodes": null}`, "{}"),
		oldRevision("dev", 2, plan("1.1.0"), "{}"), oldRevision("dev", 3, plan("1.2.0"), "{}"),
		oldRevision("prod", 4, plan("1.1.0"), `{"nodes": {"a": {"component": "api", "images": ["`+image+`"]}}}`))
	s := value(storetest.Prepare(t, config))
	// This is what the first reconcile stores.
	must(t, s.Edit(t.Context(), func(tx *store.Tx) error {
		running := store.Running{Component: "api", Ran: struct{}{}, Revision: 4, Versions: []string{"=1.1.0"}, Ready: true}
		return tx.SetRunning(t.Context(), value(tx.Environment(t.Context(), "default", "prod")), []store.Running{running})
	}))
	same(t, firstReleases(t, s, "=1.1.0", "=1.2.0", "=1.x", "=*", "=main", "=0123456", image),
		map[string]int64{"api =1.1.0": 2, "api =1.2.0": 3, "web =0123456": 2, "api " + image: 4})
}

func TestAVersionOfAnyLengthHasAFirstReleaseWithoutItsText(t *testing.T) {
	p, image := openPlanned(t), longImage()
	env := p.environment("default", "a")
	must(t, p.store.Edit(t.Context(), func(tx *store.Tx) error {
		return tx.SetRunning(t.Context(), env, []store.Running{{Component: "api", Ran: struct{}{}, Versions: []string{image}}})
	}))
	same(t, len(firstReleases(t, p.store, image)), 1)
	same(t, storetest.Exec(t, p.config, `SELECT (f::text LIKE '%api:%')::text FROM first_releases f`), []string{"false"})
}
