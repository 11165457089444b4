"""The ways in which a class could be searched: each object's pose, and the components."""
