"""Montages: the tiles of a visit and eye, placed among each other."""
