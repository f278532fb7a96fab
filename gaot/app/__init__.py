"""The whole job in a browser window.

The server holds the pages and the saved work, and loads no numerical library. Every call of the
library is one of the `jobs`, which run in other processes and give back plain values.
"""
