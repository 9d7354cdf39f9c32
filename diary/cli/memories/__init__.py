"""The commands of `recall memory`. They import the feature as they run, so that other commands start no slower."""
