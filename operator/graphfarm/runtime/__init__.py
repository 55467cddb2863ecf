"""The one loop that feeds the scheduler and carries out its actions, over a Launcher and a RunStore."""
