"""The `graphfarm` command. `main` declares the commands, and each imports what it needs only when it is called."""
