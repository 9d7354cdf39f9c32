"""The one server of a home that its windows, hooks and quick commands share."""
