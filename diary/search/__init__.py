"""One index over documents of any kind, searched by keyword and by meaning."""
