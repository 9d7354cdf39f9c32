"""What is true of the writer and of the people, pets and places in their life, and since when."""
