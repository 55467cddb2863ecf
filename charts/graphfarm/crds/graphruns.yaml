# Generated from operator/graphfarm/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: graphruns.graphfarm.dev
spec:
  group: graphfarm.dev
  scope: Namespaced
  names:
    kind: GraphRun
    singular: graphrun
    plural: graphruns
    categories:
    - graphfarm
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Graph
      type: string
      jsonPath: .spec.graph
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        type: object
        description: One execution of a Graph, as the Graph was when the run was made. Only `cancel` can change.
        required:
        - spec
        properties:
          spec:
            properties:
              graph:
                description: A Graph in this namespace. The run waits for one that is not there yet.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              parameters:
                additionalProperties:
                  type: string
                description: Values for the Graph's parameters.
                maxProperties: 1000
                type: object
              farm:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: In place of the Graph's.
              threads:
                minimum: 1
                type: integer
                description: In place of the Graph's.
              priority:
                maximum: 1000
                minimum: -1000
                type: integer
                description: In place of the Graph's.
              retry:
                properties:
                  of:
                    description: A finished GraphRun of the same Graph.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  latest:
                    description: Whether to take the Graph as it is now, rather than that run's snapshot.
                    type: boolean
                required:
                - of
                type: object
                description: Leaves out what another run has done, where nothing has changed.
              verify:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
                description: A finished GraphRun of the same Graph. This one then runs no node, but checks its outputs.
              cancel:
                description: Stops the run. A region that has begun to commit still completes.
                type: boolean
            required:
            - graph
            type: object
            x-kubernetes-validations:
            - message: graph cannot change; make a new GraphRun
              rule: has(self.graph) == has(oldSelf.graph) && (!has(self.graph) || self.graph == oldSelf.graph)
            - message: parameters cannot change; make a new GraphRun
              rule: has(self.parameters) == has(oldSelf.parameters) && (!has(self.parameters) || self.parameters == oldSelf.parameters)
            - message: farm cannot change; make a new GraphRun
              rule: has(self.farm) == has(oldSelf.farm) && (!has(self.farm) || self.farm == oldSelf.farm)
            - message: threads cannot change; make a new GraphRun
              rule: has(self.threads) == has(oldSelf.threads) && (!has(self.threads) || self.threads == oldSelf.threads)
            - message: priority cannot change; make a new GraphRun
              rule: has(self.priority) == has(oldSelf.priority) && (!has(self.priority) || self.priority == oldSelf.priority)
            - message: retry cannot change; make a new GraphRun
              rule: has(self.retry) == has(oldSelf.retry) && (!has(self.retry) || self.retry == oldSelf.retry)
            - message: verify cannot change; make a new GraphRun
              rule: has(self.verify) == has(oldSelf.verify) && (!has(self.verify) || self.verify == oldSelf.verify)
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
              phase:
                enum: &id001
                - Queued
                - Running
                - Succeeded
                - Failed
                - Cancelled
                type: string
                description: 'Queued, Running, Succeeded, Failed or Cancelled. Default: Queued.'
              startedAt:
                type: string
                description: When its first task started.
              finishedAt:
                type: string
                description: When it reached its final phase.
              porter:
                type: object
                description: The chart's settings for a pod that reaches the volume.
                x-kubernetes-preserve-unknown-fields: true
              nodes:
                description: A summary of each node.
                items:
                  properties:
                    name:
                      description: Inside a composite, the path to the node.
                      type: string
                    phase:
                      description: A sink is `Staged` until its region commits.
                      enum:
                      - Pending
                      - Running
                      - Staged
                      - Succeeded
                      - Failed
                      - Skipped
                      - Cancelled
                      type: string
                    attempts:
                      description: How many times it has started.
                      type: integer
                    rows:
                      type: integer
                      description: Rows that left it. Not known inside a fused stage.
                    rejects:
                      type: integer
                      description: Rows that a `read` set aside.
                    seconds:
                      type: number
                      description: How long its stage ran.
                    server:
                      type: string
                      description: Where its last attempt ran.
                    message:
                      type: string
                      description: Why it failed or was skipped.
                    log:
                      type: string
                      description: If it failed, the end of its task's log.
                  required:
                  - name
                  - phase
                  type: object
                type: array
              edges:
                description: The traffic between its stages.
                items:
                  properties:
                    from:
                      description: '`node.port`.'
                      type: string
                    to:
                      description: The node that reads it, in another stage.
                      type: string
                    rows:
                      description: Rows that have entered it.
                      type: integer
                    rowsPerSecond:
                      type: integer
                      description: Lately, while its producer runs.
                    backlogBytes:
                      description: What has entered it and has not been read yet.
                      type: integer
                  required:
                  - from
                  - to
                  type: object
                type: array
              outputs:
                description: What it has published and kept.
                items:
                  properties:
                    name:
                      description: A sink, or the `node.port` of a kept output.
                      type: string
                    target:
                      description: Where it went. A kept output is an Arrow file on the volume.
                      type: string
                    isKept:
                      description: Whether it stays only for as long as the run exists.
                      type: boolean
                    rows:
                      type: integer
                      description: How many rows it was given.
                    receipt:
                      description: What `verify` and `retry` hold it against, such as a checksum.
                      type: string
                    problem:
                      type: string
                      description: 'In a run that verifies another: what is wrong with it.'
                  required:
                  - name
                  - target
                  - receipt
                  type: object
                type: array
              log:
                type: string
                description: The end of the failed task's log.
              ledger:
                properties:
                  format:
                    description: 'The version of this record''s layout. Default: 1.'
                    type: integer
                    enum:
                    - 1
                  snapshot:
                    type: string
                    description: 'The Graph and its composites: JSON, compressed, in base 64.'
                  lineage:
                    description: What ties it to other runs.
                    properties:
                      kept:
                        description: Its folder of kept outputs.
                        type: string
                      keptBefore:
                        type: string
                        description: That of the run that it retries or verifies.
                      origin:
                        type: string
                        description: For a retry, the UID of the first run of those that it repeats.
                      isOvertaken:
                        description: 'For a retry: another run has succeeded since the one it repeats.'
                        type: boolean
                      sources:
                        additionalProperties:
                          type: string
                        description: For each node that reads a kept output, the file.
                        type: object
                    type: object
                  regions:
                    description: The regions that have started.
                    items:
                      properties:
                        name:
                          description: Its first stage.
                          type: string
                        attempt:
                          description: Names its latest attempt. Later attempts have higher numbers.
                          type: integer
                        state:
                          description: From `Decided` on, it never reruns.
                          enum:
                          - Waiting
                          - Open
                          - Decided
                          - Done
                          - Failed
                          - Dropped
                          type: string
                        losses:
                          description: Attempts that ended with a lost drone.
                          type: integer
                        failures:
                          additionalProperties:
                            type: integer
                          description: Attempts that ended with a stage's own failure.
                          type: object
                        finished:
                          description: The stages of an undecided attempt that have finished.
                          items:
                            type: string
                          type: array
                        rows:
                          additionalProperties:
                            type: integer
                          description: Of each partition that has finished. A node shows only their sum.
                          type: object
                        seals:
                          additionalProperties:
                            type: integer
                          description: For each stage, a digest of the files that it read.
                          type: object
                        droppedFor:
                          type: string
                          description: The node whose failure it could not do without.
                      required:
                      - name
                      - attempt
                      - state
                      type: object
                    type: array
                  ending:
                    enum: *id001
                    type: string
                    description: The phase that the run will end in, if it cannot succeed.
                  cause:
                    type: string
                    description: Why it will.
                type: object
                description: What a new operator needs in order to carry on.
            type: object
