"""Fetching from Google Health and Open-Meteo, pushing to a server, and the hourly job that does both."""
