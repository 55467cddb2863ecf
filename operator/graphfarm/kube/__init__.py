"""The operator: the runtime over pods and GraphRun status.

`watches` keeps a `mirror` of the cluster. `graphs` starts runs, `intake` hands them to the scheduler, `runs` stores
their status and `farms` follows servers and quotas. `launcher` makes drones of pods. `__main__` wires them up once
the `lease` is held.
"""
