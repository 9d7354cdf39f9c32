"""Where a chart's marks go. The templates draw them as SVG.

Across is in percent and down is in pixels, so a chart fills any width while its text and dots keep their size.
"""
