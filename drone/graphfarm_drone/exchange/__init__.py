"""How records pass between tasks.

A spool is a folder of numbered segments, each a whole Arrow IPC stream, and then an end mark. The first segment holds
only the schema. On the drone's disk each reader has a folder of hard links and removes what it has read, so that a
segment goes with its last reader. On the volume the readers of a port share one folder, which the operator discards.
"""
