"""Sends crowds of requests through real frameworks, and plays their database."""
