"""What happens inside one task: a tree of steps turns the records of its inlets into those of its outlets.

`steps` decodes the task. `binding` turns `reads` and SQL nodes into `views`, which `sql_stage` runs as one query, and
`blame` finds the node behind an error. `edges` says how a query's columns travel as Arrow. `python_node` and
`exec_node` run a user's own code. Between partitions, `routing` shares rows out and `gathering` brings them together.
"""

from graphfarm_drone.stage.gathering import Gather
from graphfarm_drone.stage.routing import Fan
from graphfarm_drone.stage.run import run_stage, runs_user_code
from graphfarm_drone.stage.steps import StepError, Summary

__all__ = ["Fan", "Gather", "StepError", "Summary", "run_stage", "runs_user_code"]
