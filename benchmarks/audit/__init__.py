"""Whether the audit finds planted leaks and drift, leaves sound tables alone, and is quick."""
