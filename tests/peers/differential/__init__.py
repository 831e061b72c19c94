"""Random command streams, and the means to compare what kevy and Valkey make of them.

A new data type adds its generators to `generators.GENERATORS` and its reader to `dump.READERS`.
"""
