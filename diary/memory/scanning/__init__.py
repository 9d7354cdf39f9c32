"""The parts of a repo scan: reading its files, finding its commands, and finding its written rules."""
