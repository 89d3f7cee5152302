"""Triangles as people keep them: long, wide, claim by claim, or as completed squares."""
