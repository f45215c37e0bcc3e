"""Running tasks in this thread, in threads, in processes or on a cluster."""
