"""The diary as a book in PDF. It needs the extra `pdf`."""
