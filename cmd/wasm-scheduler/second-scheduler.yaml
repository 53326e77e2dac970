# Runs wasm-scheduler beside a cluster's own scheduler. It schedules the pods
# whose spec.schedulerName is wasm-scheduler. Set the two images and the profile
# first; docs/wasm-scheduler.md says how.
apiVersion: v1
kind: ServiceAccount
metadata: {name: wasm-scheduler, namespace: kube-system}
---
# The cluster's own two roles follow its version and its feature gates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: wasm-scheduler-as-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: wasm-scheduler, namespace: kube-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: wasm-scheduler-as-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: wasm-scheduler, namespace: kube-system}]
---
# This lets it authenticate requests for /metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: wasm-scheduler-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: wasm-scheduler, namespace: kube-system}]
---
# system:kube-scheduler can create any lease, but renew only the one named kube-scheduler.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: wasm-scheduler-leader-election, namespace: kube-system}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [wasm-scheduler]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: wasm-scheduler-leader-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wasm-scheduler-leader-election}
subjects: [{kind: ServiceAccount, name: wasm-scheduler, namespace: kube-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: wasm-scheduler, namespace: kube-system}
data:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection:
      resourceNamespace: kube-system
      resourceName: wasm-scheduler
    profiles:
    # Replace plugins and pluginConfig with those of the configuration that you measured.
    - schedulerName: wasm-scheduler
      plugins:
        multiPoint:
          enabled:
          - {name: Mine, weight: 1}
      pluginConfig:
      - name: Mine
        args:
          guestURL: file:///guests/mine.wasm
          # `make image GUEST=mine.wasm` prints this hash. No other guest loads.
          guestSHA256: "0000000000000000000000000000000000000000000000000000000000000000"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: wasm-scheduler, namespace: kube-system}
spec:
  # One holds the lease and schedules. The other has its guests loaded, ready to take over.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: wasm-scheduler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: wasm-scheduler}
    spec:
      serviceAccountName: wasm-scheduler
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      # Each version's replicas go to different nodes, unless only one node can take them.
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        labelSelector:
          matchLabels: {app.kubernetes.io/name: wasm-scheduler}
        matchLabelKeys: [pod-template-hash]
      containers:
      - name: wasm-scheduler
        # Where you pushed the image from `make image`.
        image: example.com/wasm-scheduler:mine
        args:
        - --config=/etc/wasm-scheduler/scheduler.yaml
        # /healthz/guests needs no credentials. To probe it from outside the pod, give :10261.
        - --guest-health-address=127.0.0.1:10261
        ports: [{name: https, containerPort: 10259}]
        # The port opens only after the guests are compiled.
        startupProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
          periodSeconds: 5
          failureThreshold: 60
        livenessProbe:
          httpGet: {path: /livez, port: https, scheme: HTTPS}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
        resources:
          requests: {cpu: 200m, memory: 512Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 65532
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
        - {name: config, mountPath: /etc/wasm-scheduler, readOnly: true}
        - {name: guest, mountPath: /guests, readOnly: true}
      volumes:
      - name: config
        configMap: {name: wasm-scheduler}
      - name: guest
        # Where you pushed the image from `make image GUEST=mine.wasm`.
        image: {reference: "example.com/mine:v1"}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: wasm-scheduler, namespace: kube-system}
spec:
  maxUnavailable: 1
  # A replica whose guest does not load must not hold up the draining of its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: wasm-scheduler}
