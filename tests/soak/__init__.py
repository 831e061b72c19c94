"""A long run with every feature on, through faults at random, checked against models."""
