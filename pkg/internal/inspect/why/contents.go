package why

import (
	"regexp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// contentFault matches what package contents says of one object. The first group is its kind, and the second its name.
func contentFault(reason v1alpha1.Reason, what, summary, next string) sign {
	return sign{reason, regexp.MustCompile(`(?:^|, |hook )([A-Z]\w*)/([\w.:-]+) ` + what), summary, next}
}

// repair must not bring back a change that was rolled back.
const repair = "run stackbridge retry --keep-aside, which applies the component again"

// contentFaults are those that no Pod can explain.
var contentFaults = []sign{
	contentFault(v1alpha1.ReasonNotDecrypted, `holds SOPS ciphertext`, "$1 $2 was applied without being decrypted",
		"set decryption in the component's kustomization, with the Secret that holds the key"),
	contentFault(v1alpha1.ReasonFailedJob, `failed, and was removed`, "$1 $2 has failed, and is gone with its log",
		"raise its ttlSecondsAfterFinished to keep the log, and run stackbridge retry"),
	contentFault(v1alpha1.ReasonFailedJob, `is gone, and nothing shows`, "$1 $2 was removed before it was seen to succeed",
		"run stackbridge retry, which runs it again"),
	contentFault(v1alpha1.ReasonFailedJob, `failed in its last run`, "the last run of $1 $2 has failed",
		"read the log of its last Job; once a run succeeds, as with kubectl create job --from=cronjob/$2, it is healthy again"),
	contentFault(v1alpha1.ReasonFailedHook, `was not seen to succeed, and Flux`, "an upgrade has skipped the install's hook $1 $2",
		"mend what made the install fail, and run stackbridge retry, which installs it again"),
	contentFault(v1alpha1.ReasonPaused, `is paused, so`, "$1 $2 is paused", "resume it, with: kubectl rollout resume deployment/$2"),
	contentFault(v1alpha1.ReasonOutdatedPod, `has \d+ of \d+ Pods updated, because its update strategy is OnDelete`,
		"$1 $2 replaces a Pod only when that is deleted", "delete its old Pods, or give the component wait: false"),
	contentFault(v1alpha1.ReasonMissingObject, `is missing`, "$1 $2 has been deleted", repair),
	contentFault(v1alpha1.ReasonMissingObject, `is being deleted`, "$1 $2 is being deleted", "once it is gone, "+repair),
	contentFault(v1alpha1.ReasonChangedByHand, `was changed by hand`, "$1 $2 runs an image that was set by hand",
		"put the image in the documents to keep it, or "+repair),
	contentFault(v1alpha1.ReasonChangedByHand, `was scaled to 0 by hand`, "$1 $2 was scaled to 0 by hand",
		"scale it up, or, if the component sets its replicas, "+repair),
	contentFault(v1alpha1.ReasonNotReady, `is not ready`, "$1 $2 is not ready", "see what its controller says, with: kubectl describe $1 $2"),
	contentFault(v1alpha1.ReasonForbidden, `cannot be read;`, "the server cannot read $1 $2", "ask an administrator to run: stackbridge check"),
}
