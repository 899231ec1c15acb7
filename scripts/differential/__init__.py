"""The differential test: the same random commands go to cachesrv and to Redis.

`generator` draws episodes from the templates in `families/`, `player` plays one on a server,
`judge` compares two such recordings and shrinks an episode that differs.
"""
