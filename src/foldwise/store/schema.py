"""The tables of a study's file."""

FORMAT_VERSION = 2
APPLICATION_ID = b"FOLD"

ARRAY_TABLES = (
    "CREATE TABLE record (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    """CREATE TABLE predictions (key TEXT NOT NULL, fold INTEGER NOT NULL, layout TEXT NOT NULL,
        data BLOB NOT NULL, PRIMARY KEY (key, fold))""",
    """CREATE TABLE scores (digest TEXT NOT NULL, metric TEXT NOT NULL, scores BLOB NOT NULL,
        influence BLOB, PRIMARY KEY (digest, metric))""",
)
"""These are the same in every format version."""


def record_tables(schema: str = "main") -> tuple[str, ...]:
    """The other tables. A read-only file of an older version gets them in the schema `temp`."""
    return (
        f"""CREATE TABLE {schema}.candidates (key TEXT PRIMARY KEY, label TEXT NOT NULL,
            description TEXT NOT NULL, origin TEXT NOT NULL, recipe_hash TEXT, inputs TEXT,
            repeats INTEGER NOT NULL DEFAULT 0, digest TEXT, identity TEXT, checksum REAL)""",
        f"CREATE INDEX {schema}.candidates_by_recipe ON candidates (recipe_hash)",
        f"CREATE INDEX {schema}.candidates_by_digest ON candidates (digest)",
        f"CREATE INDEX {schema}.candidates_by_checksum ON candidates (checksum)",
        f"""CREATE TABLE {schema}.records (position INTEGER PRIMARY KEY, kind TEXT NOT NULL,
            name TEXT NOT NULL, value TEXT NOT NULL, UNIQUE (kind, name))""",
    )
