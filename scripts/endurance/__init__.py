"""The soak test: paced clients that check every reply, and a watch on memory."""
