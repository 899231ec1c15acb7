"""What the append-only log must bring back: after a replay anywhere, and after a crash."""
