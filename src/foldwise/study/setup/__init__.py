"""From the user's arguments to a study's record, with bad input refused on the way."""
