"""Moving data in and out, and removing it for good."""
