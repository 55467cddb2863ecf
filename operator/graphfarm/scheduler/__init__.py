"""Decides which drones exist and what each does. Events go in and actions come out, with no I/O and no clock.

`capacity` keeps the books of threads, `fleet` the drones, and `progress` each run's regions. `queue` orders the runs
that wait, `admission` gives each its first drones, and `staffing` any further ones. `dispatch` gives drones their
tasks, with `targets` keeping commits apart. `health` deals with drones that fail, `refusals` with servers that have no
room, and `adoption` takes over from an earlier operator. `core` ties them together.
"""
