"""Finding the rules in what a person says, and telling whether two of them agree. No model is used."""
