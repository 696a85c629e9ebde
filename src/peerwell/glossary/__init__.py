"""What members say beside what the library says, and the words that the community adds."""
