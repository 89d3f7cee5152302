"""The pack as a file: making one, and replaying one with no server or database."""
