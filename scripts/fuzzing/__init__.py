"""Running the targets in fuzz/."""
