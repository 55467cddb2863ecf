"""Runs graphs on this machine: the same runtime and drones, with processes in place of pods."""
