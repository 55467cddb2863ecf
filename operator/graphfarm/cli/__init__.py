"""The `graphfarm` command. `main` and `on_cluster` declare the commands, which import what they need when called."""
