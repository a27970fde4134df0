package kube

import (
	"fmt"
	"strings"
	"testing"
)

func kubeconfig(cluster, user string) []byte {
	return fmt.Appendf(nil, `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://cluster.example.com", %s}}]
users: [{name: u, user: {%s}}]`, cluster, user)
}

func TestAKubeconfigMustBeSelfContained(t *testing.T) {
	for _, c := range []struct {
		text []byte
		want string
	}{
		{nil, "under the key value"},
		{[]byte("users: hunter2"), "cannot be parsed"},
		{[]byte("users: [{name: u, user: {token: hunter2}}]"), "no usable current context"},
		{kubeconfig("", "exec: {command: hunter2}"), "runs a program"},
		{kubeconfig("", "auth-provider: {name: oidc}"), "runs a program"},
		{kubeconfig("", "tokenFile: token"), "names a file"},
		{kubeconfig("", "client-key: key"), "names a file"},
		{kubeconfig("certificate-authority: ca", "token: hunter2"), "names a file"},
	} {
		_, err := selfContained(c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngave %v, want %q", c.text, err, c.want)
		}
	}
	config, err := selfContained(kubeconfig("", "token: hunter2"))
	if err != nil || config.Host != "https://cluster.example.com" || config.BearerToken != "hunter2" {
		t.Errorf("got %v, %v", config, err)
	}
}
