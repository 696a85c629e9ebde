"""Ready answers: earlier replies to the same question, and passages of the library."""
