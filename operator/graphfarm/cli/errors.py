"""Exit codes: 0 done, 1 the run failed, 2 the manifest or the call is wrong."""

RUN_FAILED = 1
WRONG_INPUT = 2
