"""What reading a user's files can raise."""


class WrongInput(Exception):
    """A manifest or a call is wrong. The message is for the user, as it stands."""
