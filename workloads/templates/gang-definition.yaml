apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gangs.example.schedbench.dev
spec:
  group: example.schedbench.dev
  scope: Namespaced
  names: {kind: Gang, plural: gangs}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            required: [size]
            properties:
              size:
                description: How many members must have room before any is bound.
                type: integer
                minimum: 1
              timeoutSeconds:
                description: How long a member holds its room while it waits for the others.
                type: integer
                default: 60
                minimum: 1
                maximum: 900
