package store_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestStoredContentsGiveWhatRunsAndTheOrderOfImages(t *testing.T) {
	t.Parallel()
	config := schemaAt(t, 20)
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
	value(storetest.Prepare(t, config))
	same(t, storetest.Exec(t, config, `SELECT version FROM first_releases ORDER BY released_at`), []string{"api:rc9", "api:rc10"})
	same(t, storetest.Exec(t, config, `SELECT ran::text FROM periods WHERE component = 'api'`), []string{`{"images": ["api:rc10"]}`})
}
