"""Daily metrics, cycles, migraines, the forecast and insights. All of it is for the owner alone.

Two things are stored: `logs`, which the owner writes through `logbook`, and `values`, which machines write through
`measurements`. `days` puts both together, and `summary` words a day.
"""
