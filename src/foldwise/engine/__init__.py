"""What a study holds, getting it fitted, and scoring it."""
