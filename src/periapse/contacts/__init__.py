"""Bodies with size: the search for close pairs, and what happens when they touch each other or a wall."""

from periapse.contacts.rules import Bounce, Box, Merge

__all__ = ["Bounce", "Box", "Merge"]
