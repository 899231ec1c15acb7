"""What one call of each command costs: the cases, the data they run on, and the measuring."""
