"""How the score changes with one or two parameters, or without some columns."""
