"""Tables in files: from cells as people save them to typed columns, and back."""
