package why

import "github.com/stackbridge/stackbridge/pkg/api/v1alpha1"

const noNode = "no node can take a Pod: "

// schedulingErrors start with the scheduler's last filter, because the nodes that got furthest tell most.
var schedulingErrors = []rule{
	when(`persistentvolumeclaim "([^"]+)" not found`, v1alpha1.ReasonUnboundVolume,
		"volume claim $1 does not exist", "create the claim, or correct claimName"),
	when(`persistentvolumeclaim "([^"]+)" is being deleted`, v1alpha1.ReasonUnboundVolume,
		"volume claim $1 is being deleted", "end the Pods that still use it, and have it made again with: $retry"),
	when(`unbound immediate PersistentVolumeClaims|didn't find available persistent volumes to bind|VolumeBinding`, v1alpha1.ReasonUnboundVolume,
		"a Pod lacks a volume", "check that its claim's storage class exists, and can provide such a volume"),
	when(`didn't (?:match|satisfy existing) pods? (anti-affinity|affinity) rules`, v1alpha1.ReasonUnschedulable,
		noNode+"its pod $1 rules leave none", "make those rules preferred, lower replicas or maxSurge, or add nodes"),
	when(`didn't match pod topology spread constraints`, v1alpha1.ReasonUnschedulable,
		noNode+"its topology spread constraints leave none", "correct their topologyKey, set whenUnsatisfiable: ScheduleAnyway, or add nodes"),
	when(`volume node affinity conflict|didn't match PersistentVolume's node affinity`, v1alpha1.ReasonUnschedulable,
		noNode+"its volume is in a zone or on a node that it cannot use", "let it run where the volume is, or add a node there"),
	when(`ReadWriteOncePod access mode`, v1alpha1.ReasonUnschedulable,
		noNode+"another Pod has its ReadWriteOncePod volume", "run one replica, with the strategy Recreate"),
	when(`Insufficient ([\w./-]*\w)`, v1alpha1.ReasonUnschedulable, noNode+"none has enough $1", "lower its request for $1, or add nodes"),
	when(`Too many pods|exceed max volume count`, v1alpha1.ReasonUnschedulable, noNode+"all are full", "add nodes"),
	when(`didn't have free ports`, v1alpha1.ReasonUnschedulable,
		noNode+"its hostPort is taken", "take hostPort out, or run one Pod for each node and update with maxSurge: 0"),
	when(`didn't match Pod's node affinity/selector`, v1alpha1.ReasonUnschedulable,
		noNode+"none matches its nodeSelector or node affinity", "correct its nodeSelector or affinity, or label a node"),
	when(`had untolerated taint`, v1alpha1.ReasonUnschedulable, noNode+"it does not tolerate their taints", "add the toleration, or add nodes"),
	when(`no nodes available|were unschedulable`, v1alpha1.ReasonUnschedulable, noNode+"none is open for Pods", "uncordon a node, or add one"),
	when(`blocked due to non-empty scheduling gates`, v1alpha1.ReasonUnschedulable,
		"a Pod is held by its scheduling gates", "see why their controller does not lift them, or take schedulingGates out"),
}

// claimErrors are the events of a volume claim that has no volume.
var claimErrors = []rule{
	when(`storageclass\.storage\.k8s\.io "([^"]+)" not found`, v1alpha1.ReasonUnboundVolume,
		"volume claim $claim names the storage class $1, which does not exist",
		"name a class that kubectl get storageclass shows, in a claim of another name, or have an administrator create it"),
	when(`no storage class is set`, v1alpha1.ReasonUnboundVolume, "volume claim $claim has no storage class, and no free volume fits it",
		"set storageClassName in a claim of another name, or have an administrator make a class the default"),
	when(`external provisioner ['"]([^'"]+)`, v1alpha1.ReasonUnboundVolume,
		"volume claim $claim waits for the provisioner $1", "have an administrator check that it runs"),
}

// podErrors are those for which a kubelet refuses or ends a whole Pod.
var podErrors = []rule{
	when(`^Evicted: .*?(?:(EmptyDir volume) "[^"]+" exceeds|(ephemeral) (?:local )?storage)|exceeded its local (ephemeral) storage limit`,
		v1alpha1.ReasonEvicted, "Pods are evicted for using more $1$2$3 storage than their limit", "raise that limit, or have them write less"),
	when(`^Evicted: .*?(?:low on resource: ([\w-]+)|condition: \[(\w+))`, v1alpha1.ReasonEvicted,
		"Pods are evicted, because their node is short of $1$2", "set their requests to what they use, or give the node more"),
	when(`^SysctlForbidden: .*sysctl: "([^"]+)"`, v1alpha1.ReasonCannotStart,
		"the kubelet does not allow the sysctl $1", "take it out of securityContext.sysctls, or have an administrator allow it"),
	when(`^(OutOf\w+|NodeAffinity|NodePorts|AppArmor|UnexpectedAdmissionError|PodOSNotSupported): ([^\n]*)`, v1alpha1.ReasonCannotStart,
		"the kubelet refuses a Pod, with $1: $2", "change the Pod so that its node can run it, and take out a nodeName"),
}

const unpulled = "image $image cannot be pulled: "

var imageErrors = []rule{
	when(`Unable to retrieve some image pull secrets \(([^)]+)\)`, v1alpha1.ReasonImagePull,
		unpulled+"its pull Secret $1 does not exist", "create Secret $1, or correct imagePullSecrets"),
	when(`no match for platform|no matching manifest for`, v1alpha1.ReasonImagePull,
		unpulled+"it is not built for the node's platform", "build it for that architecture too, or select nodes that it fits"),
	when(`(?i)toomanyrequests|429 Too Many Requests|pull QPS exceeded`, v1alpha1.ReasonImagePull,
		unpulled+"the rate of pulls is limited", "give the Pod imagePullSecrets, or use a mirror"),
	when(`(?i)unauthorized|403 Forbidden|pull access denied|no basic auth credentials|authorization failed`, v1alpha1.ReasonImagePull,
		unpulled+"the registry refuses access", "give the Pod imagePullSecrets that hold, and check the name: some registries hide what is absent"),
	when(`x509: |server gave HTTP response to HTTPS client`, v1alpha1.ReasonImagePull,
		unpulled+"the node does not trust the registry's TLS", "have an administrator give the nodes its authority, or use another registry"),
	when(`no space left on device`, v1alpha1.ReasonImagePull, unpulled+"the node's disk is full", "make the image smaller, or the disk larger"),
	when(`(no such host|connection refused|i/o timeout|no route to host|network is unreachable)`, v1alpha1.ReasonImagePull,
		unpulled+"its registry cannot be reached ($1)", "correct the registry's host in the name, or let the nodes reach it"),
}

// startErrors are those of the kubelet and the runtime, for a container that has not run yet.
var startErrors = []rule{
	when(`^InvalidImageName: .*must be lowercase`, v1alpha1.ReasonInvalidImage,
		"the image name $image is invalid, because it has capitals", "write the registry and the repository in lower case"),
	when(`^InvalidImageName`, v1alpha1.ReasonInvalidImage, "the image name $image is invalid",
		"write it as REGISTRY/REPOSITORY:TAG, with no scheme or space; an empty or unquoted tag is the usual slip"),
	when(`^ErrImageNeverPull`, v1alpha1.ReasonImagePull,
		"image $image is not on the node, and imagePullPolicy is Never", "set imagePullPolicy: IfNotPresent, or load the image onto the node"),
	when(`has runAsNonRoot and image will run as root`, v1alpha1.ReasonCannotStart,
		"$container has runAsNonRoot, and its image runs as root", "set securityContext.runAsUser to a number other than 0, or the image's USER"),
	when(`has runAsNonRoot and image has non-numeric user \(([^)]*)\)`, v1alpha1.ReasonCannotStart,
		"$container has runAsNonRoot, and its image's user $1 is not a number", "set securityContext.runAsUser to that user's number"),
	when(`runAsUser breaks non-root policy`, v1alpha1.ReasonCannotStart,
		"$container has both runAsNonRoot and runAsUser: 0", "give it another runAsUser, or take out runAsNonRoot"),
	when(`PostStartHook`, v1alpha1.ReasonCannotStart, "the postStart hook of $container fails", "correct lifecycle.postStart, or take it out"),
	when(`exec: "([^"]* [^"]*)": (?:stat .*no such file|executable file not found)`, v1alpha1.ReasonCannotStart,
		`the command "$1" of $container does not exist`, "make the program and each argument an item of their own in command, or run sh -c"),
	when(`exec: "([^"]+)": (?:stat .*no such file|executable file not found)`, v1alpha1.ReasonCannotStart,
		"the command $1 of $container does not exist in its image",
		"correct command, or leave it out to use the image's entry point; a volume must not cover it"),
	when(`exec: "([^"]+)": (?:.*permission denied|is a directory)`, v1alpha1.ReasonCannotStart,
		"the command $1 of $container is not executable", "make it executable in the image, or give its volume defaultMode: 0755"),
	when(`no command specified`, v1alpha1.ReasonCannotStart, "$container has no command, and its image no entry point", "set command"),
	when(`error mounting .* to rootfs at "([^"]+)".*not a directory`, v1alpha1.ReasonCannotStart,
		"$container mounts a folder on a file at $1, or a file on a folder",
		"set subPath to a key that the volume has, or mount the volume at a folder"),
	when(`error mounting .* to rootfs at "([^"]+)".*read-only file system`, v1alpha1.ReasonCannotStart,
		"$container mounts a volume at $1, inside one that is read-only", "mount it elsewhere, or join the two in a projected volume"),
	when(`(?:subPath|subpath) .*for volumeMount "([^"]+)"|(missing value for \S+)`, v1alpha1.ReasonCannotStart,
		"the subPath of a volume mount of $container cannot be used: $1$2", "correct subPath or subPathExpr"),
	when(`(?:unable to find user|no users found|mount callback failed.*passwd)`, v1alpha1.ReasonCannotStart,
		"the image of $container names a user that it does not have", "set securityContext.runAsUser, or give the image a numeric USER"),
	when(`chdir to cwd \("([^"]+)"\)`, v1alpha1.ReasonCannotStart,
		"$container cannot enter its workingDir $1", "correct workingDir, or let its user enter it"),
	when(`invalid environment variable|setenv: invalid argument|contains invalid UTF-8`, v1alpha1.ReasonCannotStart,
		"an environment variable of $container holds binary data", "mount that key of the Secret as a file, or encode it"),
	when(`cannot load seccomp profile "([^"]+)"`, v1alpha1.ReasonCannotStart,
		"the seccomp profile $1 of $container is not on the node", "use the type RuntimeDefault, or have an administrator install it"),
	when(`OOM-killed|memory limit too low`, v1alpha1.ReasonOutOfMemory,
		"the memory limit of $container is too low to start it", "raise it; 128m is a fraction of a byte, and 128Mi is meant"),
}

var startFailures = []rule{
	when(`^(StartError|ContainerCannotRun|RunContainerError|CreateContainerError|CreateContainerConfigError)\b`, v1alpha1.ReasonCannotStart,
		"$container cannot be started ($1)", "correct what the runtime's message names"),
}

// setupErrors are the events of a Pod whose volumes or sandbox cannot be set up.
var setupErrors = []rule{
	when(`volume "([^"]+)" : hostPath type check failed: (\S+)`, v1alpha1.ReasonVolumeMount,
		"the hostPath $2 of volume $1 is not on the node, or is of another type", "correct its path or type; DirectoryOrCreate makes it"),
	when(`Multi-Attach error for volume`, v1alpha1.ReasonVolumeMount, "a Pod's volume is still attached to another node",
		"run one replica with the strategy Recreate, or use a ReadWriteMany volume"),
	when(`driver name (\S+) not found in the list of registered CSI drivers`, v1alpha1.ReasonVolumeMount,
		"the CSI driver $1 does not run on the Pod's node", "correct the volume's driver, or have an administrator install it"),
	when(`(?:MountVolume|AttachVolume)\.\w+ failed for volume "([^"]+)" : ([^\n]*)`, v1alpha1.ReasonVolumeMount,
		"volume $1 cannot be mounted: $2", "correct the volume, or have an administrator check its storage"),
	when(`no runtime for "([^"]+)" is configured`, v1alpha1.ReasonCannotStart,
		"the Pod's node has no runtime $1", "correct runtimeClassName, or select nodes that have it"),
	when(`failed to (?:set ?up network|assign an IP)|no IP addresses available|network is not ready`, v1alpha1.ReasonPodNetwork,
		"the node's network plugin cannot give a Pod its address", "have an administrator check the plugin, and its range of addresses"),
	when(`Failed to create pod sandbox: (?:rpc error: code = \w+ desc = )?([^\n]*)`, v1alpha1.ReasonCannotStart,
		"a Pod's sandbox cannot be made: $1", "correct what the message names in the Pod, or have an administrator check its node"),
}

const (
	failsProbe = "$container fails its $probe"
	probeLog   = ", and read its log, with: $logs"
)

var probeErrors = []rule{
	when(`:(\d+): connect: connection refused`, v1alpha1.ReasonFailingProbe, failsProbe+": nothing listens on port $1 of the Pod's address",
		"have it listen on 0.0.0.0 and that port, or correct the probe's port or delay"+probeLog),
	when(`HTTP probe failed with statuscode: (\d+)`, v1alpha1.ReasonFailingProbe, failsProbe+", with HTTP status $1", "check the probe's path"+probeLog),
	when(`HTTP response to HTTPS client|malformed HTTP response`, v1alpha1.ReasonFailingProbe,
		failsProbe+", whose scheme is not the port's", "correct the probe's scheme or port"),
	when(`strconv\.Atoi: parsing "([^"]+)"|port "?([\w-]+)"? not found`, v1alpha1.ReasonFailingProbe,
		failsProbe+", which names the unknown port $1$2", "give one of the container's ports that name, or use its number"),
	when(`exec: "([^"]+)": (?:stat .*no such file|executable file not found)`, v1alpha1.ReasonFailingProbe,
		failsProbe+", whose command $1 does not exist in the image", "correct the probe's command, or use httpGet or tcpSocket"),
	when(`deadline exceeded|timed out|i/o timeout`, v1alpha1.ReasonFailingProbe,
		failsProbe+", which times out", "raise the probe's timeoutSeconds"+probeLog),
	when(``, v1alpha1.ReasonFailingProbe, failsProbe, "check the probe's port, path and delay"+probeLog),
}

// exitCodes explains those that say more than that a program has failed.
var exitCodes = map[int32]string{
	126: ", as a shell does for a command that is not executable",
	127: ", as a shell does for a command that does not exist",
	132: ", for an instruction that the node's CPU lacks",
	137: ", because it is killed",
	139: ", for a segmentation fault",
}
