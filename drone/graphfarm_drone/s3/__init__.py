"""`s3://` paths. Only the tasks that have one import this."""
