package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// tenantSeparator stands in no name, so TENANT--NAME belongs to one tenant.
const tenantSeparator = "--"

// Environment is one copy of a Stack.
type Environment struct {
	Document
	Stack string
	// StackVersion is zero where the environment follows the newest.
	StackVersion int
	// Cluster and Namespace are never empty.
	Cluster, Namespace string
	// Timeout is zero where the environment has none of its own.
	Timeout   time.Duration
	OnFailure v1alpha1.OnFailure
	Updates   v1alpha1.Updates
	Protected bool
	// TTL is zero where the environment does not expire.
	TTL time.Duration
	// Volumes is never empty.
	Volumes v1alpha1.VolumePolicy
	// Requires is sorted.
	Requires []string
	// PromoteFrom is zero where nothing is promoted by itself.
	PromoteFrom v1alpha1.PromoteFrom
	// Approvals is how many people must approve a change. It is zero without approval.
	Approvals int
	// Windows is nil where no time is allowed or denied in particular.
	Windows *v1alpha1.Windows

	loan *Loan
}

func (r *report) environment(d Document) *Environment {
	spec := d.spec()
	e := &Environment{
		Document:  d,
		Stack:     spec.get("stack").text(),
		Cluster:   cmp.Or(spec.get("cluster").text(), v1alpha1.LocalCluster),
		OnFailure: cmp.Or(v1alpha1.OnFailure(spec.get("onFailure").text()), v1alpha1.OnFailureHold),
		Updates:   cmp.Or(v1alpha1.Updates(spec.get("updates").text()), v1alpha1.UpdatesAuto),
		Protected: as[bool](spec.get("protected")),
		Timeout:   duration(spec.get("timeout")),
		Requires:  r.requires(spec.get("requires")),
	}
	e.StackVersion, _ = strconv.Atoi(spec.get("stackVersion").text())
	if e.Protected && spec.get("stackVersion") == nil {
		r.add(spec.get("protected"), "needs a stackVersion, so that no new version of the stack reaches this environment unasked")
	}
	if e.Protected {
		e.Updates = v1alpha1.UpdatesManual
		if spec.get("updates").text() == string(v1alpha1.UpdatesAuto) {
			r.refuse(spec.get("updates"), fault.New("is always manual in a protected environment").
				Fix("remove it, and follow a moved ref with stackbridge refresh"))
		}
	}
	e.TTL = r.ttl(e)
	e.PromoteFrom = r.promoteFrom(e)
	r.gate(e)
	e.Volumes = r.volumes(e)
	e.Namespace = r.homeNamespace(e)
	return e
}

func (r *report) volumes(e *Environment) v1alpha1.VolumePolicy {
	n := e.spec().get("volumes")
	written := v1alpha1.VolumePolicy(n.text())
	if e.Protected && written == v1alpha1.VolumesDelete {
		r.refuse(n, fault.New("a protected environment keeps its volumes").Fix("remove this, or set protected to false"))
	}
	if e.TTL != 0 {
		return cmp.Or(written, v1alpha1.VolumesDelete)
	}
	return cmp.Or(written, v1alpha1.VolumesKeep)
}

// duration reads a node that has conformed. It is zero for an absent or broken one.
func duration(n *node) time.Duration {
	d, _ := ParseDuration(n.text())
	return d
}

// namespaceField is the field that decides the environment's namespace.
func (e *Environment) namespaceField() *node {
	return cmp.Or(e.spec().get("targetNamespace"), e.root.get("metadata", "name"))
}

func (r *report) homeNamespace(e *Environment) string {
	at := e.namespaceField()
	name := at.text()
	if name == "" || e.Tenant == "" {
		return ""
	}
	if e.spec().get("targetNamespace") == nil && e.Tenant != v1alpha1.DefaultTenant {
		name = e.Tenant + tenantSeparator + name
	}
	switch owner, _, owned := strings.Cut(name, tenantSeparator); {
	case checkLabel(name) != nil:
		r.refuse(at, fault.New("the namespace %s would be longer than 63 characters", name).
			Fix("shorten the name, or set spec.targetNamespace"))
	case reserved(name):
		r.refuse(at, fault.New("the namespace %s is reserved for the cluster", name).Fix("choose another with spec.targetNamespace"))
	case owned && owner != e.Tenant:
		r.refuse(at, fault.New("the namespace %s belongs to the tenant %s", name, owner).
			Fix("start it with %s, or use single dashes", e.Tenant+tenantSeparator))
	}
	return name
}

func reserved(namespace string) bool {
	return slices.Contains([]string{"default", "flux-system", "openshift", "stackbridge-system"}, namespace) ||
		strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "openshift-")
}

// Unprotects reports whether e has protected: false written out.
func (e *Environment) Unprotects() bool { return e.spec().get("protected") != nil && !e.Protected }

// Lends reports whether others may borrow from e.
func (e *Environment) Lends() bool {
	if lend := e.spec().get("lend"); lend != nil {
		return as[bool](lend)
	}
	return !e.Protected
}

// NotLending words the refusal of an environment that does not lend.
func (e *Environment) NotLending() string { return e.notLending().Error() }

func (e *Environment) notLending() error {
	if e.Protected {
		return fault.New("%s is protected, and lends neither its components nor their data", e.Name).
			Fix("use another environment, or have an admin apply it with lend: true")
	}
	return fault.New("%s lends neither its components nor their data", e.Name).Fix("use another environment, or apply it with lend: true")
}

// Deploys reports whether e does not borrow a component.
func (e *Environment) Deploys(component string) bool {
	return e.Lender() == "" || slices.Contains(texts(e.spec().get("borrow", "except")), component)
}

// BorrowsNoMoreThan reports whether was, which may be nil, borrows all that e does.
func (e *Environment) BorrowsNoMoreThan(was *Environment) bool {
	if was == nil || was.Lender() != e.Lender() {
		return false
	}
	within := func(field string, few, many *Environment) bool {
		all := texts(many.spec().get("borrow", field))
		return !slices.ContainsFunc(texts(few.spec().get("borrow", field)), func(name string) bool { return !slices.Contains(all, name) })
	}
	return within("except", was, e) && within("secrets", e, was)
}

// KeepsVolumes reports whether e has volumes: keep written out.
func (e *Environment) KeepsVolumes() bool {
	return v1alpha1.VolumePolicy(e.spec().get("volumes").text()) == v1alpha1.VolumesKeep
}

// GivesUpVolumesByDefault reports whether was, which may be nil, kept its volumes, and e's ttl alone ends that.
func (e *Environment) GivesUpVolumesByDefault(was *Environment) bool {
	return was != nil && was.Volumes == v1alpha1.VolumesKeep && e.Volumes == v1alpha1.VolumesDelete && e.spec().get("volumes") == nil
}
