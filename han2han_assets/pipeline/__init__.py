"""Declaring and running stages, steps and checks."""
