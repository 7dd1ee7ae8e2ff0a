"""How each paper trains its networks."""
