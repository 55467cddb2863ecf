"""A user's side of a cluster, with no rights but their own. It prints nothing: its callers do."""
