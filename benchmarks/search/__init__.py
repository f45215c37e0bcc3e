"""The loss of the final model on new rows, and the time that it takes to find it."""
