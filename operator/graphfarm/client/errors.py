"""Kept apart, so that catching it does not load the Kubernetes client."""


class ClusterError(Exception):
    """The message is for the user, as it stands. `status` is the API server's, or 0 if it gave none."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status
