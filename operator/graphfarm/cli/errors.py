"""Exit codes: 0 done, 1 the run failed, 2 the manifest or the call is wrong."""

import click

RUN_FAILED = 1


class WrongInput(click.ClickException):
    exit_code = 2
