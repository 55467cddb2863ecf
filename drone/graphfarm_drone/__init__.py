"""The drone: takes task after task from the operator and runs each in a child process."""
