"""What every script needs: the peers, running servers, and a small RESP client."""
