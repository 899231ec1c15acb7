"""Data that goes from a real server to cachesrv and back must come out the same."""
