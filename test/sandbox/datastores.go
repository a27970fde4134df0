package sandbox

import (
	"context"
	_ "embed"
	"path/filepath"
)

//go:embed postgres-entrypoint.sh
var postgresEntrypoint string

// PostgresImage stands in for docker.io/library/postgres:18, with conda-forge's PostgreSQL and an entry point of our own.
// It has that image's user, folders and stop signal.
func PostgresImage(ctx context.Context) (Image, error) {
	image, err := Busybox(ctx)
	if err != nil {
		return Image{}, err
	}
	psql, err := Tool(ctx, "psql")
	if err != nil {
		return Image{}, err
	}
	bin := filepath.Dir(psql)
	prefix := filepath.Dir(bin)
	// initdb loads the two modules.
	for _, file := range []string{"bin/postgres", "bin/initdb", "bin/pg_isready", "bin/psql", "lib/plpgsql.so", "lib/dict_snowball.so"} {
		image.Programs[filepath.Join(prefix, file)] = filepath.Join(prefix, file)
	}
	image.Files[filepath.Join(prefix, "share")] = filepath.Join(prefix, "share")
	image.Texts = map[string]string{
		"/bin/entrypoint":           postgresEntrypoint,
		"/etc/passwd":               "root:x:0:0::/:/bin/sh\npostgres:x:999:999::/var/lib/postgresql:/bin/sh\n",
		"/etc/group":                "root:x:0:\npostgres:x:999:\n",
		"/var/run/postgresql/.keep": "",
	}
	image.Env = []string{"PATH=" + bin + ":/bin", "PGDATA=/var/lib/postgresql/18/docker", "PGHOST=/var/run/postgresql"}
	image.Entrypoint = []string{"/bin/entrypoint"}
	image.Cmd = []string{"postgres"}
	image.User = ""
	image.StopSignal = "SIGINT"
	return image, nil
}

// ValkeyImage stands in for docker.io/valkey/valkey, with conda-forge's Valkey. As there, the programs also have the names of Redis's.
func ValkeyImage(ctx context.Context) (Image, error) {
	image, err := Busybox(ctx)
	if err != nil {
		return Image{}, err
	}
	server, err := Tool(ctx, "valkey-server")
	if err != nil {
		return Image{}, err
	}
	client := filepath.Join(filepath.Dir(server), "valkey-cli")
	image.Programs[server] = server
	image.Programs[client] = client
	// That image's server is built to take connections from anywhere.
	image.Texts = map[string]string{"/bin/valkey-server": "#!/bin/sh\nexec " + server + ` "$@" --protected-mode no --dir /tmp`}
	image.Links["/bin/valkey-cli"] = client
	image.Links["/bin/redis-cli"] = client
	image.Links["/bin/redis-server"] = "valkey-server"
	image.Cmd = []string{"valkey-server"}
	return image, nil
}
