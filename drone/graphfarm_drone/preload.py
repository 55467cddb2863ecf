"""What the fork server loads. With the collector off that is faster, and once frozen it stays shared among workers."""

import gc
from importlib import import_module

gc.disable()
import_module("graphfarm_drone.worker")
gc.freeze()
gc.enable()
