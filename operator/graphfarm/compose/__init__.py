"""The Python API, which `import graphfarm` offers. `graph` composes, and `here` and `remote` run."""
