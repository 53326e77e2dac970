# An account that may read /metrics, as a monitoring system has, and /configz.
apiVersion: v1
kind: ServiceAccount
metadata: {name: scraper, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:monitoring"}
subjects: [{kind: ServiceAccount, name: scraper, namespace: default}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: configz-reader}
rules: [{nonResourceURLs: [/configz], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: configz-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: configz-reader}
subjects: [{kind: ServiceAccount, name: scraper, namespace: default}]
