package upgrade_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// query gives the rows of a query in the server's schema.
func (in *installation) query(sql string) string {
	in.Helper()
	return in.admin.Start("psql", "--dbname="+in.rig.DatabaseURL, "--quiet", "--tuples-only", "--no-align",
		"--command=SET search_path = "+in.server.Schema, "--command="+sql).Exits(0).Stdout()
}

// checkPast takes the digests of the plans that the release has stored, and a time after its last change.
func (in *installation) checkPast(plans string, upgraded time.Time) {
	in.Helper()
	now := in.query(`SELECT md5(plan::text) FROM revisions r JOIN plans p ON (p.environment, p.digest) = (r.environment, r.plan_digest)
		ORDER BY r.environment, number`)
	if now != plans || strings.Count(plans, "\n") < len(in.all()) {
		in.Errorf("the plans were\n%sand are\n%s", plans, now)
	}
	for _, env := range in.all() {
		get := func(flag string, value any) *harness.Command {
			return env.Stackbridge("get", "environment", env.Name, fmt.Sprintf("--%s=%v", flag, value))
		}
		history := env.History()
		for _, r := range history {
			get("revision", r.Number).Exits(harness.Done).Says("name: "+env.Name, fmt.Sprintf("revision %d of", r.Number))
			if r.Phase == "Ready" {
				// It was active until its verdict at least.
				at := r.FinishedAt.Add(-time.Millisecond).Format(time.RFC3339Nano)
				get("at", at).Exits(harness.Done).Says(fmt.Sprintf("revision %d of", r.Number))
			}
		}
		get("at", upgraded.Format(time.RFC3339Nano)).Exits(harness.Done).Says(fmt.Sprintf("revision %d of", history[0].Number))
		get("at", "1d").Exits(harness.BadInput).Says("was created after")
	}
	in.checkSourcesAreDated(upgraded)
	shop := in.sites[0].shop
	shop.Stackbridge("get", "environment", shop.Name, "--revision", "2").Exits(harness.Done).Says("tag: v2")
}

// checkSourcesAreDated fails for a chart or source that only a reconcile has placed, which takes it for Ready since the upgrade.
func (in *installation) checkSourcesAreDated(upgraded time.Time) {
	in.Helper()
	dated := in.query(`SELECT DISTINCT f.ready_at < '` + upgraded.Format(time.RFC3339Nano) + `' FROM periods p
		JOIN first_releases f USING (tenant, stack, component) WHERE digest = version_digest('=' || (ran ->> 'version'))`)
	if strings.TrimSpace(dated) != "t" {
		in.Errorf("whether the sources were Ready before the upgrade is %q", dated)
	}
}
