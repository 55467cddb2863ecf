# Generated from operator/graphfarm/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: farms.graphfarm.dev
spec:
  group: graphfarm.dev
  scope: Cluster
  names:
    kind: Farm
    singular: farm
    plural: farms
    categories:
    - graphfarm
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Used
      type: integer
      jsonPath: .status.used
    - name: Threads
      type: integer
      jsonPath: .status.threads
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        type: object
        description: A set of servers, each with a quota of threads. A thread holds one drone.
        required:
        - spec
        properties:
          spec:
            properties:
              servers:
                description: The first entry that matches a server applies.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                      description: One server, by the name of its Kubernetes node.
                    selector:
                      additionalProperties:
                        type: string
                      type: object
                      description: All servers with these labels; `{}` matches any.
                    threads:
                      description: The most drones of this Farm on each such server.
                      minimum: 0
                      type: integer
                  required:
                  - threads
                  type: object
                  x-kubernetes-validations:
                  - message: give either name or selector
                    rule: has(self.name) != has(self.selector)
                maxItems: 5000
                type: array
              threadsPerRun:
                minimum: 1
                type: integer
                description: The most drones that one run may have.
              namespaces:
                items:
                  type: string
                type: array
                description: Who may use it. By default, every namespace.
              keepWarm:
                description: 'How long an idle drone waits for another run of its namespace. Default: 0s.'
                type: string
            required:
            - servers
            type: object
          status:
            properties:
              message:
                description: What it waits for, why it failed, or what it did.
                type: string
              observedGeneration:
                type: integer
                description: The generation of the spec that this describes.
              conditions:
                description: For `kubectl wait` and GitOps tools.
                items:
                  properties:
                    type:
                      description: Succeeded, Finished, Reconciling, Stalled or, for a Graph or Farm, Valid.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in a word.
                      type: string
                    message:
                      description: Why, in a sentence.
                      type: string
                    lastTransitionTime:
                      description: When its status last changed.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  - observedGeneration
                  type: object
                type: array
              threads:
                description: Threads on all its servers.
                type: integer
              used:
                description: Threads in use.
                type: integer
              servers:
                description: The same for each server.
                items:
                  properties:
                    name:
                      description: The Kubernetes node.
                      type: string
                    threads:
                      description: How many drones it may hold.
                      type: integer
                    used:
                      description: Threads that hold a drone or are reserved for one.
                      type: integer
                  required:
                  - name
                  - threads
                  - used
                  type: object
                type: array
            type: object
