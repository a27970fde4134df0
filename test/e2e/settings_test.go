package e2e_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestThePxfOperatorsVariablesRunAServer(t *testing.T) {
	env := parallelEnv(t)
	database, err := url.Parse(rig.DatabaseURL)
	harness.Check(t, err)
	password, _ := database.User.Password()
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{
		"STACKBRIDGE_DATABASE_URL=", "STACKBRIDGE_DATABASE_SCHEMA=",
		"DB_URL=jdbc:postgresql://" + database.Host, "DB_NAME=" + strings.TrimPrefix(database.Path, "/"), "DB_SCHEMA_NAME=" + env.Name,
		"DB_USERNAME=" + database.User.Username(), "DB_PASSWORD=" + password,
		"PLUGINS_MULTITENANCY_TENANTS_0=PLX", "SPRING_PROFILES_ACTIVE=unspoken",
	}})

	env.Components["app"] = overlay("")
	env.Spec["cluster"] = "local"
	env.Apply("-n", "plx", "--wait").Exits(harness.Done)
	env.Apply("-n", "other").Exits(harness.BadInput).Says("other")

	log := env.Server.Logged(t)
	equal(t, "warnings of SPRING_PROFILES_ACTIVE", strings.Count(log, "SPRING_PROFILES_ACTIVE"), 1)
	equal(t, "values in the log", strings.Count(log, "unspoken")+strings.Count(log, password), 0)
}
