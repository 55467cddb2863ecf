"""The node library: each type's settings, its ports, and its SQL given the input schemas. No I/O."""
