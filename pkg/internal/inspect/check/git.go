package check

import (
	"cmp"
	"net/url"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func credentialKeys(remote string) string {
	if strings.HasPrefix(remote, "ssh:") {
		return "--from-file=identity=KEY --from-file=known_hosts=KNOWN_HOSTS"
	}
	return "--from-literal=username=USER --from-file=password=TOKEN_FILE"
}

func (f *facts) judgePush() outcome {
	switch git := f.spec.Git; {
	case f.head.err != nil:
		return fail("cannot push to branch %s of %s: %v", git.Branch, git.URL, f.head.err).
			fix("check the Cluster's git.url, that the remote is up, and that git.secretRef holds credentials that may push")
	// While a cluster is watched, its message is the writer's last error.
	case f.stored.Holder != "" && f.stored.Reachable && f.stored.Message != "":
		return fail("the remote takes the credentials, but the last write failed: %s", f.stored.Message).
			fix("if the branch is protected, let these credentials push to it; the server keeps trying")
	}
	return pass("the remote takes the credentials for pushing; only a push shows whether branch %s is protected", f.spec.Git.Branch)
}

func (f *facts) judgeSource() outcome {
	git, source := f.spec.Git, f.source.value
	ref := git.SourceRef
	name := "GitRepository " + ref.Namespace + "/" + ref.Name
	if apierrors.IsNotFound(f.source.err) {
		return fail("there is no %s", name).fix("create it, or set the Cluster's git.sourceRef to the one that reads branch %s", git.Branch)
	} else if f.source.err != nil {
		return unread(f.source.err)
	}
	switch branch, other := follows(source.Spec.Reference); {
	case branch != git.Branch:
		return fail("%s reads %s, but the server writes to branch %s", name, cmp.Or(other, "branch "+branch), git.Branch).
			fix("correct the Cluster's git.branch or git.sourceRef, or that GitRepository's spec.ref")
	case source.Spec.Suspend:
		return fail("%s is suspended", name).fix("run: flux resume source git %s -n %s", ref.Name, ref.Namespace)
	}

	switch result := readiness.SourceOf(source).Result(); {
	case result.Status != engine.Ready && result.Status != engine.Working:
		return fail("%s is not Ready: %s", name, result.Message).
			fix("mend its URL or its Secret, and run: flux reconcile source git %s -n %s", ref.Name, ref.Namespace)
	case repository(source.Spec.URL) != repository(git.URL):
		return warn("%s reads %s, but the server writes to %s", name, repository(source.Spec.URL), repository(git.URL)).
			fix("unless both are one repository, correct the Cluster's git.url or git.sourceRef")
	case source.Status.Artifact == nil:
		return warn("%s has fetched nothing yet", name).fix("check again in a moment")
	}
	return pass("%s reads branch %s", name, git.Branch)
}

// follows gives the branch that a GitRepository checks out, or else describes what it does, by Flux's order of precedence.
func follows(ref *sourcev1.GitRepositoryRef) (branch, other string) {
	ref = cmp.Or(ref, &sourcev1.GitRepositoryRef{})
	switch named, isBranch := strings.CutPrefix(ref.Name, "refs/heads/"); {
	case ref.Commit != "":
		return "", "commit " + ref.Commit
	case isBranch:
		return named, ""
	case ref.Name != "":
		return "", ref.Name
	case ref.SemVer != "":
		return "", "the tags " + ref.SemVer
	case ref.Tag != "":
		return "", "tag " + ref.Tag
	}
	return cmp.Or(ref.Branch, "master"), ""
}

// repository keeps of a URL what is the same for every way to reach it.
func repository(remote string) string {
	u, err := url.Parse(remote)
	if err != nil {
		return "an invalid URL"
	}
	return strings.ToLower(u.Hostname() + strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"))
}
