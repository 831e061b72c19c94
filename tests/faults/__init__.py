"""Crashes, power cuts and bad disks for a real server, and a model to judge what is left."""
