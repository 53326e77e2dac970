{{- $service := Mod .Index 57 -}}
apiVersion: v1
kind: Pod
metadata:
  name: service-{{$service}}-7d9f8c6b5-{{.Index}}
  labels:
    app.kubernetes.io/name: service-{{$service}}
    app.kubernetes.io/instance: service-{{$service}}-production
    app.kubernetes.io/version: v2.14.1
    app.kubernetes.io/component: backend
    app.kubernetes.io/part-of: shop
    pod-template-hash: 7d9f8c6b5
    example.com/team: team-{{Mod $service 7}}
  annotations:
    example.com/config-checksum: "{{printf "%064x" $service}}"
    example.com/restarted-at: "2026-11-05T09:30:00Z"
    example.com/metrics: '{"path":"/metrics","port":9090,"interval":"30s"}'
spec:
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
  - {key: example.com/maintenance, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
  {{- if eq (Mod .Index 3) 0}}
  - {key: example.com/dedicated, operator: Equal, value: batch, effect: NoSchedule}
  - {key: example.com/spot, operator: Exists, effect: PreferNoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 8) 5}}
  - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
  {{- end}}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    fsGroup: 10001
    seccompProfile: {type: RuntimeDefault}
  initContainers:
  - name: migrate
    image: images.example/shop/service-{{$service}}:v2.14.1
    command: [/app/migrate, --config=/etc/app/config.yaml, --wait=60s]
    resources:
      requests: {cpu: 50m, memory: 64Mi}
    volumeMounts:
    - {name: config, mountPath: /etc/app, readOnly: true}
  containers:
  - name: app
    image: images.example/shop/service-{{$service}}:v2.14.1
    args: [--config=/etc/app/config.yaml, --listen=:8080, --metrics=:9090, --shutdown-timeout=25s]
    ports:
    - {name: http, containerPort: 8080}
    - {name: metrics, containerPort: 9090}
    env:
    - {name: SERVICE_NAME, value: service-{{$service}}}
    - {name: LOG_LEVEL, value: info}
    - {name: TRACE_ENDPOINT, value: "http://collector.observability.svc.cluster.local:4317"}
    - {name: DATABASE_HOST, value: database-{{$service}}.storage.svc.cluster.local}
    - name: DATABASE_PASSWORD
      valueFrom:
        secretKeyRef: {name: service-{{$service}}-database, key: password}
    - name: POD_IP
      valueFrom:
        fieldRef: {fieldPath: status.podIP}
    resources:
      requests: {cpu: {{AddInt 100 (MultiplyInt (Mod $service 5) 25)}}m, memory: 512Mi}
      limits: {memory: 1Gi}
    readinessProbe:
      httpGet: {path: /readyz, port: http}
    livenessProbe:
      httpGet: {path: /healthz, port: http}
      initialDelaySeconds: 15
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
    - {name: config, mountPath: /etc/app, readOnly: true}
    - {name: scratch, mountPath: /tmp}
  {{- range $i := 3}}
  - name: sidecar-{{$i}}
    image: images.example/shop/service-{{AddInt 57 $i}}:v2.14.1
    args: [--upstream=localhost:8080, --listen=:1500{{$i}}, --log-format=json]
    ports:
    - {containerPort: 1500{{$i}}}
    env:
    - name: POD_NAME
      valueFrom:
        fieldRef: {fieldPath: metadata.name}
    resources:
      requests: {cpu: 10m, memory: 64Mi}
      limits: {memory: 128Mi}
    volumeMounts:
    - {name: certificates, mountPath: /etc/certificates, readOnly: true}
  {{- end}}
  volumes:
  - name: config
    configMap: {name: service-{{$service}}-config}
  - name: certificates
    secret: {secretName: service-{{$service}}-certificates}
  - name: scratch
    emptyDir: {sizeLimit: 256Mi}
