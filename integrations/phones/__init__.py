"""What phone apps post: a reader for each app, and how their samples add up to days and nights.

An export in several requests gives the same as in one, and an app's test stores nothing. Minutes or hours that Apple
has merged are summed, whichever devices they name, and ungrouped rows of two devices within 10 minutes count for one.
Sleep records up to 3 hours apart are one night, and Android prefers a night with stages. Android's times have no zone,
so their days follow the owner's zone. A period's marked start is read in any language.
"""
