package check

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// judge leaves out the checks that an earlier failure makes impossible.
func judge(f *facts) []finding {
	findings := []finding{named("server", f.judgeServer())}
	add := func(check string, o outcome) { findings = append(findings, named(check, o)) }

	if f.spec.KubeconfigSecretRef != nil || f.kubeconfig != nil {
		add("kubeconfig", f.judgeSecret(f.spec.KubeconfigSecretRef, f.kubeconfig, "--from-file=value=KUBECONFIG"))
	}
	if f.kubeconfig == nil {
		add("connection", f.judgeConnection())
	}
	seen := f.kubeconfig == nil && f.unreachable == nil
	if seen {
		add("permissions", f.judgePermissions())
		add("namespace-role", f.judgeRole())
		add("pod-security", f.judgePodSecurity())
		add("flux", f.judgeVersion())
		add("crds", f.judgeCRDs())
		findings = slices.Concat(findings, f.judgeControllers(), f.judgeDownloads())
	}

	if git := f.spec.Git; git != nil {
		if git.SecretRef != nil {
			add("git-credentials", f.judgeSecret(git.SecretRef, f.credentials, credentialKeys(git.URL)))
		}
		if f.credentials == nil {
			add("git-push", f.judgePush())
		}
		if seen {
			source := f.judgeSource()
			add("git-source", source)
			if source.Result != v1alpha1.CheckFailed {
				add("git-path", f.judgePath())
			}
		}
	}
	if f.spec.Prometheus != nil {
		add("prometheus", f.judgePrometheus())
	}
	return about(f.stored.Name, findings...)
}

// judgeHome only warns, because a Cluster that needs a Secret has a check of its own.
func judgeHome(namespace string, denied fact[[]rbacv1.PolicyRule]) finding {
	o := pass("the server may read Secrets in its namespace, %s", namespace)
	switch {
	case denied.err != nil:
		o = warn("cannot ask the server's own cluster: %v", denied.err).fix("check the server's kubeconfig, and that its cluster is up")
	case len(denied.value) > 0:
		o = warn("the server may not read every Secret in its namespace, %s", namespace).
			fix("if a Cluster is to name one, add these rules to a Role of the server's there").granting(denied.value)
	}
	return named("secrets", o)
}

func (f *facts) judgeServer() outcome {
	switch stored := f.stored; {
	case stored.Holder == "":
		return fail("no server holds its lease, so nothing is released").
			fix("check again in 10 seconds, when an old lease has expired; if this lasts, read the server's log")
	case stored.Reachable:
		return pass("a server holds its lease, and watches it")
	case stored.Message == "":
		return warn("a server holds its lease, and is still connecting").fix("check again in a moment")
	}
	return fail("a server holds its lease, but cannot watch it: %s", f.stored.Message).
		fix("mend the other failures; the server keeps trying")
}

// judgeSecret takes the arguments that would make the Secret.
func (f *facts) judgeSecret(ref *v1alpha1.SecretRef, err error, arguments string) outcome {
	switch {
	case err == nil:
		return pass("read from Secret %s/%s", f.home, ref.Name)
	case errors.Is(err, kube.ErrNoSecret):
		return fail("%v", err).fix("run: kubectl -n %s create secret generic %s %s", f.home, ref.Name, arguments)
	case apierrors.IsForbidden(err):
		return fail("%v", err).fix("let the server get Secrets in namespace %s", f.home)
	}
	return advised(err, "check the Secret, and that the server's own cluster is up")
}

func (f *facts) judgeConnection() outcome {
	switch err := f.unreachable; {
	case err == nil:
		return pass("the API server answers, and knows the server's credentials")
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return fail("the API server does not know the server's credentials: %v", err).
			fix("put a valid token or client certificate in the kubeconfig")
	}
	return fail("the API server does not answer: %v", f.unreachable).
		fix("check that the cluster is up, and the kubeconfig's address and certificate authority")
}

func (f *facts) judgePermissions() outcome {
	const add = "add these rules to a ClusterRole that a ClusterRoleBinding gives to the server's account"
	switch {
	case f.denied.err != nil:
		return unread(f.denied.err)
	case len(f.denied.value) == 0 && len(f.deniedSecrets.value) > 0:
		return warn("the server lacks the permissions that secret components need").
			fix("to use those, " + add).granting(f.deniedSecrets.value)
	case len(f.denied.value) == 0:
		return pass("the server has all that it needs")
	}
	var resources []string
	for _, rule := range f.denied.value {
		resources = append(resources, rule.Resources...)
	}
	return fail("the server lacks permissions on %s", strings.Join(slices.Compact(resources), ", ")).
		fix(add).granting(f.denied.value)
}

func (o outcome) granting(rules []rbacv1.PolicyRule) outcome {
	list := func(items []string) string { return `["` + strings.Join(items, `", "`) + `"]` }
	var patch strings.Builder
	patch.WriteString("rules:\n")
	for _, rule := range rules {
		fmt.Fprintf(&patch, "  - {apiGroups: %s, resources: %s", list(rule.APIGroups), list(rule.Resources))
		if len(rule.ResourceNames) > 0 {
			fmt.Fprintf(&patch, ", resourceNames: %s", list(rule.ResourceNames))
		}
		fmt.Fprintf(&patch, ", verbs: %s}\n", list(rule.Verbs))
	}
	o.Patch = patch.String()
	return o
}

func (f *facts) judgeRole() outcome {
	switch name := f.spec.NamespaceRole; {
	case f.role == nil:
		return pass("ClusterRole %s exists", name)
	case apierrors.IsNotFound(f.role):
		return fail("there is no ClusterRole %s, so Flux may do nothing in an environment", name).
			fix("create it, or correct the Cluster's namespaceRole; the server creates only the default one, when it connects")
	}
	return unread(f.role)
}

func (f *facts) judgeVersion() outcome {
	_, refused := errors.AsType[*apierrors.StatusError](f.version.err)
	_, unreachable := errors.AsType[*url.Error](f.version.err)
	switch version, err := f.version.value, f.version.err; {
	case refused, unreachable:
		return unread(err)
	case err != nil:
		return advised(err, "check again")
	case version == "":
		return warn("its version is unknown: the HelmRelease CRD has no label app.kubernetes.io/version").
			fix("make sure that it is 2.8 or later, as with: flux version")
	}
	return pass("Flux %s", f.version.value)
}

func (f *facts) judgeCRDs() outcome {
	if f.crds.err != nil {
		return unread(f.crds.err)
	}
	var faults []string
	for _, crd := range f.crds.value {
		if len(crd.Served) == 0 {
			faults = append(faults, crd.Name+" is missing")
		} else if !slices.Contains(crd.Served, crd.Used) {
			faults = append(faults, fmt.Sprintf("%s serves %s but not %s", crd.Name, strings.Join(crd.Served, " and "), crd.Used))
		}
	}
	if len(faults) > 0 {
		return fail("%s", strings.Join(faults, ", ")).fix("install or upgrade Flux, as with: flux install")
	}
	return pass("all %d serve the versions that stackbridge uses", len(f.crds.value))
}
