"""A user's frame or file becomes a schema and encoded columns."""
