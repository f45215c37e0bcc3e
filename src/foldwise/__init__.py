"""Is this model really better than that one?"""
