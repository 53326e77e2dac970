# An older version than the scheduler reads.
apiVersion: resource.k8s.io/v1beta2
kind: DeviceClass
metadata: {name: gpu}
