package web

import "net/url"

// EnvironmentPath is that of an environment's page.
func EnvironmentPath(tenant, name string) string { return tenantURL(tenant, "environments", name) }

func stackURL(tenant, name string) string { return tenantURL(tenant, "stacks", name) }

func tenantURL(tenant, kind, name string) string {
	return Root + "tenants/" + url.PathEscape(tenant) + "/" + kind + "/" + url.PathEscape(name)
}
