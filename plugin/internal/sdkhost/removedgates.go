package sdkhost

import "k8s.io/apimachinery/pkg/util/sets"

// These are the feature gates that Kubernetes has removed since 1.19, in which the scheduling framework became stable.
// Their names and last states are from package pkg/features of k8s.io/kubernetes and of k8s.io/apiserver, and from
// the former's versioned_feature_list.yaml, in the first release of each version from 1.19 to 1.36.

// graduatedGates were generally available and on when they were removed, so their features are now always on.
var graduatedGates = sets.New(
	"APIListChunking", "APIPriorityAndFairness", "APISelfSubjectReview", "APIServerTracing",
	"AdmissionWebhookMatchConditions", "AdvancedAuditing", "AggregatedDiscoveryEndpoint", "AllowInsecureBackendProxy",
	"AnonymousAuthConfigurableEndpoints", "AnyVolumeDataSource", "AppArmor", "AppArmorFields", "AttachVolumeLimit",
	"AuthorizeNodeWithSelectors", "AuthorizeWithSelectors", "BlockVolume", "BoundServiceAccountTokenVolume",
	"BtreeWatchCache", "CPUManager", "CRIContainerLogRotation", "CSIBlockVolume", "CSIDriverRegistry", "CSIInlineVolume",
	"CSIMigration", "CSIMigrationAWS", "CSIMigrationAzureDisk", "CSIMigrationAzureFile", "CSIMigrationGCE",
	"CSIMigrationOpenStack", "CSIMigrationPortworx", "CSIMigrationvSphere", "CSINodeExpandSecret", "CSINodeInfo",
	"CSIServiceAccountToken", "CSIStorageCapacity", "CSIVolumeFSGroupPolicy", "CSRDuration", "CloudDualStackNodeIPs",
	"ComponentSLIs", "ConfigurableFSGroupPolicy", "ConsistentHTTPGetHandlers", "ConsistentListFromCache",
	"ControllerManagerLeaderMigration", "CronJobControllerV2", "CronJobTimeZone", "CronJobsScheduledAnnotation",
	"CustomResourceValidationExpressions", "DaemonSetUpdateSurge", "DefaultIngressClass", "DefaultPodTopologySpread",
	"DelegateFSGroupToCSIDriver", "DevicePluginCDIDevices", "DevicePlugins", "DisableAcceleratorUsageMetrics",
	"DisableCloudProviders", "DisableKubeletCloudCredentialProviders", "DownwardAPIHugePages", "DryRun",
	"EfficientWatchResumption", "ElasticIndexedJob", "EndpointSlice", "EndpointSliceNodeName", "EndpointSliceProxying",
	"EndpointSliceTerminatingCondition", "EphemeralContainers", "EvenPodsSpread", "ExpandCSIVolumes",
	"ExpandInUsePersistentVolumes", "ExpandPersistentVolumes", "ExpandedDNSConfig", "ExternalPolicyForExternalIP",
	"GRPCContainerProbe", "GenericEphemeralVolume", "HPAContainerMetrics", "HonorPVReclaimPolicy",
	"HugePageStorageMediumSize", "IPTablesOwnershipCleanup", "IPv6DualStack", "IdentifyPodOS", "ImmutableEphemeralVolumes",
	"IndexedJob", "IngressClassNamespacedParams", "JobBackoffLimitPerIndex", "JobMutableNodeSchedulingDirectives",
	"JobPodFailurePolicy", "JobPodReplacementPolicy", "JobReadyPods", "JobSuccessPolicy", "JobTrackingWithFinalizers",
	"KMSv2", "KMSv2KDF", "KubeProxyDrainingTerminatingNodes", "KubeletCredentialProviders", "KubeletPodResources",
	"KubeletPodResourcesGetAllocatable", "LegacyServiceAccountTokenCleanUp", "LegacyServiceAccountTokenNoAutoGeneration",
	"LegacyServiceAccountTokenTracking", "LoadBalancerIPMode", "LocalStorageCapacityIsolation", "LogarithmicScaleDown",
	"MemoryManager", "MinDomainsInPodTopologySpread", "MinimizeIPTablesRestore", "MixedProtocolLBService",
	"NamespaceDefaultLabelName", "NetworkPolicyEndPort", "NewVolumeManagerReconstruction", "NodeDisruptionExclusion",
	"NodeLease", "NodeOutOfServiceVolumeDetach", "NonPreemptingPriority", "OpenAPIV3", "OrderedNamespaceDeletion",
	"PDBUnhealthyPodEvictionPolicy", "PersistentVolumeLastPhaseTransitionTime", "PodAffinityNamespaceSelector",
	"PodDisruptionBudget", "PodDisruptionConditions", "PodHostIPs", "PodIndexLabel", "PodLifecycleSleepAction",
	"PodLifecycleSleepActionAllowZero", "PodOverhead", "PodSecurity", "PreferNominatedNode",
	"ProbeHostPodSecurityStandards", "ProbeTerminationGracePeriod", "ProxyTerminatingEndpoints", "ReadWriteOncePod",
	"RelaxedDNSSearchValidation", "RemainingItemCount", "RemoveSelfLink", "ResilientWatchCacheInitialization",
	"RetroactiveDefaultStorageClass", "RetryGenerateName", "RootCAConfigMap", "RotateKubeletClientCertificate",
	"RunAsGroup", "RuntimeClass", "SCTPSupport", "SchedulerQueueingHints", "SeccompDefault", "SelectorIndex",
	"ServerSideApply", "ServerSideFieldValidation", "ServiceAccountIssuerDiscovery", "ServiceAppProtocol",
	"ServiceIPStaticSubrange", "ServiceInternalTrafficPolicy", "ServiceLBNodePortControl", "ServiceLoadBalancerClass",
	"ServiceLoadBalancerFinalizer", "ServiceNodeExclusion", "ServiceNodePortStaticSubrange", "ServiceTrafficDistribution",
	"SetHostnameAsFQDN", "SidecarContainers", "SizeMemoryBackedVolumes", "StableLoadBalancerNodeSet", "StartupProbe",
	"StatefulSetAutoDeletePVC", "StatefulSetMinReadySeconds", "StatefulSetStartOrdinal", "StorageObjectInUseProtection",
	"StreamingCollectionEncodingToJSON", "StreamingCollectionEncodingToProtobuf", "StrictCostEnforcementForVAP",
	"StrictCostEnforcementForWebhooks", "StructuredAuthenticationConfiguration", "StructuredAuthorizationConfiguration",
	"SupportIPVSProxyMode", "SupportNodePidsLimit", "SupportPodPidsLimit", "SuspendJob", "Sysctls", "TTLAfterFinished",
	"TaintBasedEvictions", "TokenRequest", "TokenRequestProjection", "TopologyAwareHints", "TopologyManager",
	"ValidatingAdmissionPolicy", "VolumePVCDataSource", "VolumeSnapshotDataSource", "VolumeSubpath", "WarningHeaders",
	"WatchBookmark", "WindowsEndpointSliceProxying", "WindowsGMSA", "WindowsHostProcessContainers", "WindowsRunAsUserName",
	"ZeroLimitedNominalConcurrencyShares",
)

// withdrawnGates were removed without graduating, or were locked to off.
var withdrawnGates = sets.New(
	"AllowServiceLBStatusOnNonLB", "BalanceAttachedNodeVolumes", "CSIMigrationAWSComplete", "CSIMigrationAzureDiskComplete",
	"CSIMigrationAzureFileComplete", "CSIMigrationGCEComplete", "CSIMigrationOpenStackComplete", "CSIMigrationRBD",
	"CSIMigrationvSphereComplete", "DRAControlPlaneController", "DefaultHostNetworkHostPortsInPodTemplates",
	"DynamicKubeletConfig", "ExperimentalHostUserNamespaceDefaulting", "GangScheduling", "HyperVContainer",
	"InPlacePodVerticalScalingAllocatedStatus", "InTreePluginAWSUnregister", "InTreePluginAzureDiskUnregister",
	"InTreePluginAzureFileUnregister", "InTreePluginGCEUnregister", "InTreePluginOpenStackUnregister",
	"InTreePluginPortworxUnregister", "InTreePluginRBDUnregister", "InTreePluginvSphereUnregister",
	"LegacyNodeRoleBehavior", "LegacySidecarContainers", "MultiCIDRRangeAllocator", "NetworkPolicyStatus",
	"PodHasNetworkCondition", "PreventStaticPodAPIReferences", "SecurityContextDeny", "ServiceTopology",
	"SkipReadOnlyValidationGCE", "StreamingProxyRedirects", "UserNamespacesPodSecurityStandards",
	"UserNamespacesStatelessPodsSupport", "ValidateProxyRedirects", "VolumeCapacityPriority",
	"WatchFromStorageWithoutResourceVersion", "WorkloadAwarePreemption", "csiMigrationRBD",
)
