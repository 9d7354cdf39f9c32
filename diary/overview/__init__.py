"""Views put together from several features."""
