"""graphfarm runs batch dataflow graphs, on Kubernetes or on this machine."""
