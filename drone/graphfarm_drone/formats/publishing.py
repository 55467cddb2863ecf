"""Moves a staged result into its place."""

from pathlib import Path


def publish(staged: Path, target: Path) -> None:
    if staged.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        staged.replace(target)
