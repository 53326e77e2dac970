apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, topology.kubernetes.io/zone: east}
status:
  capacity: {cpu: "8", pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, topology.kubernetes.io/zone: west}
status:
  capacity: {cpu: "8", pods: "110"}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: worker-1}
spec:
  drivers:
  - {name: ebs.csi.aws.com, nodeID: SECRET, allocatable: {count: 25}}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: ebs.csi.aws.com}
spec:
  attachRequired: true
  tokenRequests: [{audience: SECRET}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: fast
  annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET}
provisioner: ebs.csi.aws.com
parameters: {kmsKeyId: SECRET}
mountOptions: [password=SECRET]
volumeBindingMode: WaitForFirstConsumer
allowedTopologies:
- matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [west]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-0}
spec:
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 10Gi}
  claimRef: {namespace: shop, name: data-db-0, uid: SECRET}
  storageClassName: fast
  csi:
    driver: ebs.csi.aws.com
    volumeHandle: SECRET
    volumeAttributes: {key: SECRET}
    nodeStageSecretRef: {namespace: SECRET, name: SECRET}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: in-tree}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  awsElasticBlockStore: {volumeID: SECRET}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: shop, name: data-db-0}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 10Gi}}
  storageClassName: fast
  volumeName: disk-0
  dataSource: {kind: PersistentVolumeClaim, name: SECRET}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {namespace: shop, name: report-scratch}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
  storageClassName: fast
status: {phase: Pending}
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: db}
spec:
  selector: {app: db}
  clusterIP: 10.96.0.7
  externalIPs: [SECRET]
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  namespace: shop
  name: db
  managedFields: [{manager: SECRET}]
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}, annotations: {key: SECRET}}
    spec:
      containers: [{name: db, image: db, env: [{name: KEY, value: SECRET}]}]
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: db-0
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: SECRET, controller: true}]
spec:
  nodeName: worker-1
  containers: [{name: db, image: db}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data-db-0}}
---
apiVersion: v1
kind: Pod
metadata:
  namespace: shop
  name: report
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: missing, uid: SECRET, controller: true}]
spec:
  containers: [{name: report, image: report}]
  volumes:
  - {name: scratch, ephemeral: {volumeClaimTemplate: {metadata: {annotations: {key: SECRET}}}}}
  - {name: archive, persistentVolumeClaim: {claimName: missing}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: shop, name: SECRET}
stringData: {key: SECRET}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: settings, name: weights}
data: {code: "424242", user: db}
binaryData: {blob: SECRET00}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {namespace: shop, name: db}
spec:
  maxUnavailable: 25%
  selector: {matchExpressions: [{key: tier, operator: NotIn, values: [cache]}]}
  unhealthyPodEvictionPolicy: AlwaysAllow
status:
  disruptionsAllowed: 1
  conditions:
  - {type: DisruptionAllowed, status: "True", reason: SufficientPods, message: SECRET, lastTransitionTime: "2026-02-02T08:00:00Z"}
---
apiVersion: batch/v1
kind: Job
metadata: {namespace: shop, name: backup}
spec:
  selector: {matchLabels: {batch.kubernetes.io/controller-uid: 7d}}
  template:
    metadata: {labels: {batch.kubernetes.io/controller-uid: 7d}, annotations: {key: SECRET}}
    spec:
      restartPolicy: Never
      containers: [{name: backup, image: backup, args: [SECRET], env: [{name: CODE, value: "424242"}]}]
---
apiVersion: queues.example/v1
kind: Gang
metadata:
  namespace: shop
  name: trainers
  annotations: {team: SECRET}
  managedFields: [{manager: SECRET}]
  ownerReferences: [{apiVersion: v1, kind: Secret, name: SECRET, uid: SECRET}]
spec:
  minMember: 3
  minResources: {cpu: 1500m, memory: 2Gi}
  mode: Strict
  queue: research
  preferredNode: worker-1
  timeout: 1m30s
  url: https://user:SECRET@queues.example
  login: {password: db, pin: 424242}
  roles: [{name: SECRET-a, after: SECRET-b}, {name: SECRET-b}]
  sidecar: {command: [db, "424242"], env: [{name: CODE, value: "424242"}]}
  template:
    spec:
      containers: [{name: trainer, image: trainer, workingDir: SECRET}]
status: {phase: Running}
---
apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata: {name: worker-1}
zones: [{name: numa-0, resources: [{name: cpu, available: "4"}]}]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gangen.queues.example}
spec:
  group: queues.example
  names: {kind: Gang, plural: gangen, shortNames: [gg]}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook: {clientConfig: {url: "https://SECRET.invalid"}, conversionReviewVersions: [v1]}
  versions:
  - {name: v1beta1, served: true, storage: false}
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              mode: {type: string, enum: [Strict, Loose]}
              url: {type: string, default: SECRET, pattern: ^https}
