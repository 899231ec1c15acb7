"""One module per family of commands. Each defines `FAMILY`, and is found by being here.

The template syntax is in `grammar`, the shared words in `vocabulary`, the fields of a family in
`family`, and the ways to compare replies that are not exact in `rules`.
"""
