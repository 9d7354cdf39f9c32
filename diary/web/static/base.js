// Drafts and shortcuts.
