"""Daily metrics, cycles, migraines, the forecast and insights. All of it is for the owner alone.

Modules that load at every start import these inside their functions, to keep the server's handshake quick.
"""
