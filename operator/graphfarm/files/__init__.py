"""Reads manifests and parameters from files, and says on which line a mistake is."""
