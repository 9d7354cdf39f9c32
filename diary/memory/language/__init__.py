"""The words that the text analysis knows, and how a text is split into them. All are lower case, without accents."""
