apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      kubernetes.io/hostname: worker-1
    name: worker-1
    resourceVersion: "4711"
  spec:
    providerID: example://SECRET
    taints:
    - effect: PreferNoSchedule
      key: spot
  status:
    allocatable:
      cpu: 3920m
      memory: 12Gi
      pods: "110"
    conditions:
    - lastHeartbeatTime: "2026-02-02T08:00:00Z"
      status: "True"
      type: Ready
    images:
    - names:
      - images.example/web:v1
      sizeBytes: 114000000
- apiVersion: v1
  kind: Namespace
  metadata:
    labels:
      pod-security.kubernetes.io/enforce: restricted
      team: shop
    name: shop
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata:
    name: urgent
  value: 1000
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      backup.example/spec: '{"containers":[{"env":[{"name":"KEY","value":"SECRET"}]}]}'
      kubectl.kubernetes.io/last-applied-configuration: |
        SECRET
      note: |
        {{.Index}} is $text
        kind: Node
        status:
          conditions: kept
    labels:
      app: web
      version: "1.10"
    managedFields:
    - manager: SECRET
    name: web-1
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: DaemonSet
      name: web
  spec:
    containers:
    - args:
      - --key=SECRET
      command:
      - SECRET
      env:
      - name: KEY
        value: |
          SECRET

          SECRET
      image: images.example/web:v1
      livenessProbe:
        httpGet:
          path: /?key=SECRET
          port: 80
      name: web
      resources:
        limits:
          cpu: "1"
        requests:
          cpu: 500m
      volumeMounts:
      - mountPath: /data
        name: data
    nodeName: worker-1
    nodeSelector:
      args: kept
    overhead:
      cpu: 250m
    runtimeClassName: sandbox
    topologySpreadConstraints:
    - labelSelector:
        matchLabels:
          app: web
      matchLabelKeys:
      - version
      maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
    volumes:
    - configMap:
        name: SECRET
      name: settings
    - name: data
      persistentVolumeClaim:
        claimName: data
  status:
    conditions:
    - message: SECRET
      status: "True"
      type: Ready
    phase: Running
- apiVersion: v1
  kind: Pod
  metadata:
    name: report
    namespace: batch
  spec:
    containers:
    - image: images.example/report:v1
      name: report
    priorityClassName: urgent
  status:
    phase: Pending
- apiVersion: v1
  kind: Pod
  metadata:
    name: done
    namespace: batch
  spec:
    containers:
    - image: images.example/report:v1
      name: report
    nodeName: worker-1
  status:
    phase: Succeeded
- apiVersion: v1
  kind: Pod
  metadata:
    name: elsewhere
    namespace: batch
  spec:
    containers:
    - image: images.example/report:v1
      name: report
    nodeName: worker-2
- apiVersion: storage.example/v1
  kind: Node
  metadata:
    name: worker-1
kind: List
metadata:
  resourceVersion: ""
