package kubeadm

import (
	"cmp"
	"slices"
	"strings"

	"nodelift/internal/version"
)

// The components, by the names of their programs.
const (
	kubelet           = "kubelet"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	everyComponent    = ""
)

// release is what one Kubernetes minor stops accepting. Its lists are words with space between them, and are not complete.
type release struct {
	minor int
	// flags, gates, admissionPlugins and schedulerConfig are removed.
	flags                                    map[string]string
	gates, admissionPlugins, schedulerConfig string
	// lockedOn and lockedOff are the gates that can no longer have the other value.
	lockedOn, lockedOff string
	// cleaned are the flags that this release's kubeadm takes out of kubeadm-flags.env by itself.
	cleaned string
	// etcd is the patch from which the next minor of etcd, which this release brings, can safely take over.
	etcd string

	// These hold from this release on.
	containerd      string
	kubeletLag      int
	refusesCgroupV1 bool
}

var releases = []release{
	{
		minor: 21,
		gates: "BlockVolume",
	},
	{
		minor:           23,
		flags:           map[string]string{scheduler: "policy-config-file policy-configmap"},
		schedulerConfig: "v1beta1",
	},
	{
		minor: 24,
		flags: map[string]string{kubelet: "cni-bin-dir network-plugin"},
	},
	{
		minor: 25,
		flags: map[string]string{
			apiServer:         "service-account-api-audiences",
			controllerManager: "deleting-pods-burst deleting-pods-qps register-retry-count",
		},
		admissionPlugins: "PodSecurityPolicy",
		gates:            "CSIVolumeFSGroupPolicy ConfigurableFSGroupPolicy PodDisruptionBudget SelectorIndex",
	},
	{
		minor: 26, containerd: "1.6",
		flags: map[string]string{
			apiServer:      "master-service-namespace",
			everyComponent: "alsologtostderr log-dir log-file log-file-max-size logtostderr stderrthreshold",
		},
		gates: "DynamicKubeletConfig",
	},
	{
		minor: 27,
		flags: map[string]string{
			kubelet:           "container-runtime master-service-namespace",
			controllerManager: "enable-taint-manager pod-eviction-timeout",
		},
		gates: `CSIInlineVolume CSIMigration ControllerManagerLeaderMigration DaemonSetUpdateSurge EphemeralContainers ExpandCSIVolumes
			ExpandInUsePersistentVolumes ExpandPersistentVolumes IdentifyPodOS LocalStorageCapacityIsolation NetworkPolicyEndPort
			StatefulSetMinReadySeconds`,
	},
	{
		minor:           28,
		schedulerConfig: "v1beta2",
		gates: `AdvancedAuditing CSIMigrationGCE CSIStorageCapacity DelegateFSGroupToCSIDriver DevicePlugins
			DisableAcceleratorUsageMetrics EndpointSliceTerminatingCondition KubeletCredentialProviders MixedProtocolLBService
			ServiceIPStaticSubrange ServiceInternalTrafficPolicy WindowsHostProcessContainers`,
	},
	{
		minor: 29, kubeletLag: 3,
		schedulerConfig: "v1beta3",
	},
	{
		minor:            30,
		admissionPlugins: "SecurityContextDeny",
		gates: `ExpandedDNSConfig IPTablesOwnershipCleanup KubeletPodResources KubeletPodResourcesGetAllocatable MinimizeIPTablesRestore
			ProxyTerminatingEndpoints RemoveSelfLink`,
	},
	{
		minor: 31,
		flags: map[string]string{
			kubelet: "iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes",
			controllerManager: `horizontal-pod-autoscaler-downscale-delay horizontal-pod-autoscaler-upscale-delay volume-host-allow-local-loopback
			volume-host-cidr-denylist`,
		},
		gates: `APIPriorityAndFairness CSINodeExpandSecret ConsistentHTTPGetHandlers DefaultHostNetworkHostPortsInPodTemplates
			ServiceNodePortStaticSubrange SkipReadOnlyValidationGCE`,
	},
	{
		minor: 32,
		gates: `CloudDualStackNodeIPs DRAControlPlaneController HPAContainerMetrics KMSv2 KMSv2KDF
			LegacyServiceAccountTokenCleanUp MinDomainsInPodTopologySpread NewVolumeManagerReconstruction
			NodeOutOfServiceVolumeDetach ServerSideApply ServerSideFieldValidation StableLoadBalancerNodeSet
			ValidatingAdmissionPolicy ZeroLimitedNominalConcurrencyShares`,
	},
	{
		minor: 33,
		flags: map[string]string{apiServer: "cloud-config cloud-provider"},
		gates: `AppArmor AppArmorFields CPUManager DisableCloudProviders DisableKubeletCloudCredentialProviders JobPodFailurePolicy
			KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
			VolumeCapacityPriority`,
		lockedOn: `AnyVolumeDataSource BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx
			HonorPVReclaimPolicy JobBackoffLimitPerIndex JobSuccessPolicy MatchLabelKeysInPodAffinity NFTablesProxyMode
			NodeInclusionPolicyInPodTopologySpread RecursiveReadOnlyMounts ServiceAccountTokenNodeBinding ServiceTrafficDistribution
			SidecarContainers TopologyAwareHints`,
		lockedOff: "WatchFromStorageWithoutResourceVersion",
	},
	{
		minor: 34, etcd: "3.5.26",
		flags: map[string]string{kubelet: "cloud-config"},
		gates: "DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions",
		lockedOn: `APIServerTracing AnonymousAuthConfigurableEndpoints AuthorizeNodeWithSelectors AuthorizeWithSelectors
			ConsistentListFromCache JobPodReplacementPolicy KubeletCgroupDriverFromCRI KubeletTracing MultiCIDRServiceAllocator
			NodeSwap OrderedNamespaceDeletion PodLifecycleSleepAction PodLifecycleSleepActionAllowZero RecoverVolumeExpansionFailure
			RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation ResilientWatchCacheInitialization SchedulerQueueingHints
			SeparateTaintEvictionController StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
			StructuredAuthenticationConfiguration WinDSR WinOverlay`,
	},
	{
		minor: 35, refusesCgroupV1: true,
		flags:   map[string]string{kubelet: "pod-infra-container-image"},
		gates:   "SizeMemoryBackedVolumes",
		cleaned: "pod-infra-container-image",
	},
	{
		minor: 36,
		gates: "CSIMigrationPortworx HonorPVReclaimPolicy InTreePluginPortworxUnregister WatchFromStorageWithoutResourceVersion",
	},
	{
		minor: 37,
		flags: map[string]string{kubelet: "boot-id-file containerd containerd-namespace machine-id-file"},
		gates: "AnyVolumeDataSource DeclarativeValidationTakeover GangScheduling PreventStaticPodAPIReferences WorkloadAwarePreemption",
	},
}

func (r release) version() version.Version { return version.New(1, r.minor) }

// upTo returns the releases that are not past the target.
func upTo(target version.Version) []release {
	return slices.DeleteFunc(slices.Clone(releases), func(r release) bool { return target.Before(r.version()) })
}

// inForce sums up what holds at the target.
func inForce(target version.Version) release {
	sum := release{kubeletLag: 1}
	for _, r := range upTo(target) {
		sum.containerd, sum.kubeletLag = cmp.Or(r.containerd, sum.containerd), cmp.Or(r.kubeletLag, sum.kubeletLag)
		sum.refusesCgroupV1 = sum.refusesCgroupV1 || r.refusesCgroupV1
		if sum.cleaned += " " + r.cleaned; r.version() == target.Minor() {
			sum.etcd = r.etcd
		}
	}
	return sum
}

func has(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
