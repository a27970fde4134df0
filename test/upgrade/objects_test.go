package upgrade_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/test/harness"
)

// kinds have Helm's own Secrets among them, of which each upgrade makes another.
const kinds = "namespaces,serviceaccounts,rolebindings,configmaps,secrets,services,persistentvolumeclaims,deployments,pods," +
	"ocirepositories,gitrepositories,helmrepositories,helmcharts,helmreleases,kustomizations"

// objects maps each thing that is deployed to what any change or replacement of it would alter.
type objects map[string]string

func (in *installation) objects() objects {
	in.Helper()
	var list struct{ Items []unstructured.Unstructured }
	harness.Check(in, json.Unmarshal([]byte(in.admin.Start("kubectl", "get", kinds, "-A", "-o", "json").Exits(0).Stdout()), &list))
	found := objects{}
	for _, obj := range list.Items {
		name := obj.GetNamespace() + "/" + obj.GetKind() + "/" + obj.GetName()
		if slices.ContainsFunc(in.all(), func(env *harness.Env) bool { return strings.Contains(name, env.Name) }) {
			found[name] = fingerprint(obj)
		}
	}
	stacks := in.aws.Stacks("")
	if found["shop-git/Secret/sh.helm.release.v1.db.v1"] == "" || len(stacks) != len(in.sites) {
		in.Fatalf("Helm's releases or the CloudFormation stacks are not seen: %v %v", slices.Sorted(maps.Keys(found)), stacks)
	}
	for stack, status := range stacks {
		found["CloudFormation/"+stack] = status
	}
	return found
}

func fingerprint(obj unstructured.Unstructured) string {
	text := fmt.Sprintf("UID %s, generation %d, data %.6x",
		obj.GetUID(), obj.GetGeneration(), sha256.Sum256(fmt.Append(nil, obj.Object["data"])))
	if obj.GetKind() == "Namespace" {
		// Its labels decide which Pods may start.
		text += fmt.Sprint(", labels ", obj.GetLabels())
	}
	return text
}

// checkObjects fails the test unless all is as it was, but for what has one of the given texts in its name.
func (in *installation) checkObjects(was objects, except ...string) {
	in.Helper()
	is := in.objects()
	names := slices.Sorted(maps.Keys(was))
	for name := range is {
		if _, known := was[name]; !known {
			names = append(names, name)
		}
	}
	for _, name := range names {
		excepted := slices.ContainsFunc(except, func(text string) bool { return strings.Contains(name, text) })
		if !excepted && was[name] != is[name] {
			in.Errorf("%s was %q, and is %q", name, was[name], is[name])
		}
	}
}
