"""The words that the text analysis knows, apart from its logic. All are folded: lower case, without accents."""
