"""Readers of users' own graphs. They need pandas and Arrow, so they are imported only when used."""
