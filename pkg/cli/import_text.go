package cli

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

func sayNotes(w io.Writer, title string, notes model.Problems) {
	if len(notes) > 0 {
		say(w, "%s:", title)
	}
	for _, note := range notes {
		say(w, "  %s", oneLine(note.String()))
	}
}

func sayLeftToDo(w io.Writer, f *importFlags, result importer.Result) {
	say(w, "Left to do:")
	number := 0
	step := func(text string, lines ...string) {
		if len(lines) > 0 {
			number++
			say(w, "%d. %s:\n     %s", number, text, strings.Join(lines, "\n     "))
		}
	}
	tenant := cmp.Or(f.Tenant, v1alpha1.DefaultTenant)
	for _, cluster := range result.Clusters {
		step("Have an admin see that the Cluster "+cluster.Name+" has this in its spec. validate needs that Cluster among its files",
			grants(cluster, tenant)...)
	}
	var commands, adoptions []string
	for _, v := range result.Values {
		helm := option("--kubeconfig", f.kubeconfig) + option("--kube-context", f.context)
		kubectl := option("--kubeconfig", f.kubeconfig) + option("--context", f.context)
		// A pipe from helm would make an empty Secret if that failed. The subshell takes the values with it.
		commands = append(commands, fmt.Sprintf(`(values=$(helm get values %s -n %s%s -o yaml) && printf '%%s\n' "$values" | `+
			`kubectl create secret generic %s -n %[2]s%[5]s --from-file=values.yaml=/dev/stdin)`,
			v.Release, v.Namespace, helm, v.Secret, kubectl))
	}
	step("Put the values that Helm has into Secrets", commands...)
	step("Save the documents and apply them. That writes nothing yet to a namespace that exists", "stackbridge apply -f FILE")
	for _, name := range result.Environments {
		adoptions = append(adoptions, "stackbridge adopt "+name+option("-n", f.Tenant))
	}
	step("Have an admin take over what runs", adoptions...)
}

// grants lists the fields of a Cluster that are needed beyond what local starts with.
func grants(cluster importer.Cluster, tenant string) (lines []string) {
	remote := cluster.Name != v1alpha1.LocalCluster
	if remote || tenant != v1alpha1.DefaultTenant {
		lines = append(lines, "tenants: ["+tenant+"]")
	}
	if cluster.Privileged {
		lines = append(lines, "privilegedTenants: ["+tenant+"]")
	}
	if len(cluster.CopyFrom) > 0 {
		lines = append(lines,
			"secrets: [{tenants: ["+tenant+"], namespaces: ["+strings.Join(cluster.CopyFrom, ", ")+"]}]   # opens every Secret there")
	}
	if remote && cluster.Manifests {
		lines = append(lines, "artifactURL: URL   # where its Flux reaches stackbridge")
	}
	return lines
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// option writes a flag for a shell, or nothing if it has no value.
func option(name, value string) string {
	switch {
	case value == "":
		return ""
	case !plainWord.MatchString(value):
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return " " + name + " " + value
}
