"""The view that a chat client shows, and the charts that it shares with the pages."""
