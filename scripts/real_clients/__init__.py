"""Installs the clients that tests/clients pins, and runs each against a private server."""
