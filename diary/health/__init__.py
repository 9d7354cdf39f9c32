"""Daily metrics, cycles, migraines, the forecast and insights. All of it is for the owner alone."""
