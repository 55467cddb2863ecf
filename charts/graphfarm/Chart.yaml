apiVersion: v2
name: graphfarm
description: A Kubernetes operator that runs batch dataflow graphs
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
