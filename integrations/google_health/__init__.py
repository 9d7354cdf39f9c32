"""The Google Health API v4, where Fitbit data lives."""
