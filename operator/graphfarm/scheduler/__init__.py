"""Decides which drones exist and what each does. Events go in and actions come out, with no I/O and no clock.

`capacity` keeps the books of threads, `fleet` the drones, and `progress` each run's regions. `dispatch` gives a run's
drones their tasks, `staffing` gives runs their drones, `queue` orders the runs that wait, and `adoption` takes over
from an earlier operator. `core` ties them together.
"""
