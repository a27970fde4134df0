apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
clusterDomain: cluster.local
clusterDNS: [{{.NodeIP}}]
resolvConf: ""
maxPods: 250
serializeImagePulls: false
registryPullQPS: 0

# Nothing outside the namespaces can reach it.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

# It has no cgroups, and the host's memory and disks are not its own to manage.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: "0%"}
oomScoreAdj: 0
volumePluginDir: /var/lib/kubelet/volume-plugins
